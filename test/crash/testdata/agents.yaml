# Two agents with rounds of tools, an approval and a handoff. A prompt begins with its node.
version: 1
tools:
  count: {parameters: {word: string}, update: {words: "${args.word}"}}
  pay: {parameters: {word: string}, expr: args.word, approve: true, update: {words: "paid ${result}"}}
state:
  messages: messages
  turns: {type: int, reducer: add}
  words: {type: list<string>, reducer: append}
nodes:
  front: {type: agent, system: "front: ${state.words}", tools: [count, pay], handoffs: billing}
  billing: {type: agent, system: "billing: ${state.words}", tools: [count, pay], max_rounds: 3}
  finish: {type: set, update: {turns: 1}}
edges:
  - {from: START, to: front}
  - {from: front, to: finish}

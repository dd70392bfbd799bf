# An attached file, files from a tool that needs approval, and a handoff. A prompt begins with its task.
version: 1
tools:
  scan:
    parameters: {word: string}
    http: {url: "${env.SCANNER}/${args.word}"}
    update: {scans: "${result}"}
  certify:
    parameters: {word: string}
    http: {method: POST, url: "${env.SCANNER}/certified-${args.word}"}
    approve: true
state:
  messages: messages
  turns: {type: int, reducer: add}
  scans: {type: list<file>, reducer: append}
  captions: {type: list<string>, reducer: append}
nodes:
  front: {type: agent, system: "front: ${state.turns}", tools: [scan], handoffs: archive}
  archive: {type: agent, system: "archive: ${state.turns}", tools: [scan, certify], max_rounds: 2}
  caption:
    type: llm
    for_each: state.scans[-2:]
    system: "caption[${index}]: ${state.turns}"
    prompt: ${item.id}
    attach: ${item}
    into: captions
  finish: {type: set, update: {turns: 1}}
edges:
  - {from: START, to: front}
  - {from: front, to: caption}
  - {from: caption, to: finish}

version: 1
description: An agent with memory, whose conversation is never shortened.
tools:
  today: {description: Tells the date., expr: 'now().Format("2006-01-02")'}
state:
  messages: messages
  facts: {type: memories, scope: run}
nodes:
  recall: {type: retrieve, from: memory, into: facts}
  answer:
    type: agent
    system: You are a personal assistant. Reply briefly.
    context: ${state.facts}
    tools: [today]
    trim: {max_tokens: 2000}
  remember: {type: extract-memory, kinds: [location]}
edges:
  - {from: START, to: recall}
  - {from: recall, to: answer}
  - {from: answer, to: remember, when: len(state.messages) > 1}
  - {from: answer, to: END}

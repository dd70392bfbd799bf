version: 1
state:
  messages: messages
nodes:
  answer:
    type: llm
edges:
  - {from: START, to: answer}

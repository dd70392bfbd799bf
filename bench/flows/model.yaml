version: 1
description: One call of a model.
state:
  messages: messages
nodes:
  answer:
    type: llm
edges:
  - from: START
    to: answer

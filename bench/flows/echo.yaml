version: 1
description: Says the message back in capitals.
state:
  messages: messages
nodes:
  answer:
    type: reply
    text: ${upper(input)}
edges:
  - from: START
    to: answer

version: 1
state:
  messages: messages
  document: {type: string, scope: run, default: none}
nodes:
  review:
    type: reply
    text: ${input} in ${state.document}
edges:
  - from: START
    to: review

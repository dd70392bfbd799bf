version: 1
description: Repeats what it is told.
vars:
  word: echo
state:
  messages: messages
  turns: {type: int, reducer: add}
nodes:
  count: {type: set, update: {turns: 1}}
  say:
    type: reply
    text: ${vars.word} ${input}
edges:
  - {from: START, to: count}
  - {from: count, to: say}

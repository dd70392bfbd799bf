version: 1
description: A turn of three nodes, with no model.
state:
  messages: messages
  turns: {type: int, reducer: add}
  seen: int
nodes:
  count:
    type: set
    update:
      turns: 1
  answer:
    type: reply
    text: ${state.turns} ${upper(input)}
  note:
    type: set
    update:
      seen: ${len(state.messages)}
edges:
  - from: START
    to: count
  - from: count
    to: answer
  - from: answer
    to: note

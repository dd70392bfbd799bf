version: 1
description: Adds each message to a list.
state:
  log: {type: list<string>, reducer: append}
nodes:
  keep:
    type: set
    update:
      log: ${[input]}
edges:
  - from: START
    to: keep

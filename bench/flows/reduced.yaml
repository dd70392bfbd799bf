version: 1
description: Adds each message to a list, with a reducer of its own.
state:
  log: {type: list<string>, reducer: {expr: "concat(old, new)"}}
nodes:
  keep:
    type: set
    update:
      log: ${[input]}
edges:
  - from: START
    to: keep

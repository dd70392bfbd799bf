version: 1
state:
  total: int
nodes:
  inner: {type: flow, file: count.yaml, into: {total: n}}
edges:
  - {from: START, to: inner}

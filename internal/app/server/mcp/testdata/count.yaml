version: 1
state:
  n: int
nodes:
  many: {type: ask, question: "How many?", into: n, check: answer > 0}
edges:
  - {from: START, to: many}

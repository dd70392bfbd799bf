version: 1
state:
  n: int
nodes:
  greet: {type: reply, text: Hello.}
  many: {type: ask, question: "How many?", into: n, check: answer > 0}
edges:
  - {from: START, to: greet}
  - {from: greet, to: many}

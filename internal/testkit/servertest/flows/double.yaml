version: 1
state:
  number: {type: int, required: true}
nodes:
  double:
    type: set
    update:
      number: ${state.number * 2}
edges:
  - {from: START, to: double}

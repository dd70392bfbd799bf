version: 1
description: Doubles the numbers from 1 to a limit, one in each step.
state:
  limit: int
  results: {type: list<int>, reducer: append}
nodes:
  double:
    type: set
    update:
      results: ${(len(state.results) + 1) * 2}
edges:
  - from: START
    to: double
  - from: double
    to: double
    when: len(state.results) < state.limit
  - from: double
    to: END

version: 1
description: Doubles the numbers from 1 to a limit, each in a task of its own.
state:
  limit: int
  results: {type: list<int>, reducer: append}
nodes:
  double:
    type: set
    for_each: 1..state.limit
    update:
      results: ${item * 2}
edges:
  - from: START
    to: double

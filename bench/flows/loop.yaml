version: 1
description: Counts up to a limit, one step at a time.
state:
  count: int
  limit: int
nodes:
  step:
    type: set
    update:
      count: ${state.count + 1}
edges:
  - from: START
    to: step
  - from: step
    to: step
    when: state.count < state.limit
  - from: step
    to: END

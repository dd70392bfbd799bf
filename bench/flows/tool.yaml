version: 1
description: Counts up to a limit, calling a tool in each step.
tools:
  next:
    description: The number after n.
    parameters:
      n: int
    expr: args.n + 1
state:
  count: int
  limit: int
nodes:
  step:
    type: call
    tool: next
    args:
      n: ${state.count}
    into: count
edges:
  - from: START
    to: step
  - from: step
    to: step
    when: state.count < state.limit
  - from: step
    to: END

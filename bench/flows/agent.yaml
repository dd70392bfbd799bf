version: 1
description: An agent with one tool.
tools:
  next:
    description: The number after n.
    parameters:
      n: int
    expr: args.n + 1
state:
  messages: messages
nodes:
  helper:
    type: agent
    tools: [next]
edges:
  - from: START
    to: helper

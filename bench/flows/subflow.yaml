version: 1
description: Passes the conversation through echo.yaml.
state:
  messages: messages
nodes:
  inner:
    type: flow
    file: echo.yaml
    with:
      messages: ${state.messages}
    into:
      messages: messages
edges:
  - from: START
    to: inner

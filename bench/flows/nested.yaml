version: 1
description: Passes the conversation through subflow.yaml.
state:
  messages: messages
nodes:
  inner:
    type: flow
    file: subflow.yaml
    with:
      messages: ${state.messages}
    into:
      messages: messages
edges:
  - from: START
    to: inner

version: 1
tools:
  refund:
    description: Refunds an order.
    parameters:
      order: string
    expr: '"refunded " + args.order'
    approve: true
state:
  messages: messages
nodes:
  think: {type: llm, tools: [refund]}
  act: {type: tools}
edges:
  - {from: START, to: think}
  - from: think
    to: act
    when: has_tool_calls(state.messages)
  - {from: think, to: END}
  - {from: act, to: think}

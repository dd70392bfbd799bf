version: 1
description: Pays once for each message.
tools:
  pay:
    parameters:
      invoice: string
    http:
      method: POST
      url: ${env.BANK}
      json: ${args}
state:
  receipt: string
nodes:
  pay: {type: call, tool: pay, args: {invoice: "${input}"}, into: receipt}
  say: {type: reply, text: "${state.receipt}"}
edges:
  - {from: START, to: pay}
  - {from: pay, to: say}

version: 1
description: Two calls that wait at once.
tools:
  pay:
    parameters: {to: string}
    expr: '"paid " + args.to'
    approve: true
state:
  payee: {type: string, default: Ann}
nodes:
  first: {type: call, tool: pay, args: {to: "${state.payee}"}, on_error: report}
  second: {type: call, tool: pay, args: {to: Bo}, on_error: report}
  report: {type: reply, text: "${join(map(run.errors, .message), ' / ')}"}
edges:
  - {from: START, to: [first, second]}

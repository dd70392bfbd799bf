version: 1
tools:
  pay:
    parameters:
      to: string
    expr: 'args.to == "nobody" ? string(int(args.to)) : "paid " + args.to'
    approve: true
state:
  messages: messages
  receipts: {type: list<string>, reducer: append}
nodes:
  first: {type: call, tool: pay, args: {to: "${input}"}, into: receipts}
  second: {type: call, tool: pay, args: {to: Bo}, into: receipts}
edges:
  - {from: START, to: first}
  - {from: first, to: second}

version: 1
tools:
  pay:
    parameters: {amount: int}
    expr: '"paid " + string(args.amount)'
    approve: {question: "Pay?"}
state:
  messages: messages
  amount: {type: int, required: true}
  receipt: string
  city: string
intercept:
  - {when: input == "stop", to: stopped}
nodes:
  pay: {type: call, tool: pay, args: {amount: "${state.amount}"}, into: receipt}
  where: {type: ask, question: "Where?", into: city}
  say: {type: reply, text: "${state.receipt} of ${state.amount} in ${state.city}"}
  stopped: {type: reply, text: Stopped.}
edges:
  - {from: START, to: [pay, where]}
  - {from: [pay, where], to: say}

version: 1
vars: {policy: none}
tools:
  refund:
    parameters: {amount: int}
    approve: true
    expr: '"refunded " + string(args.amount)'
state:
  messages: {type: messages, keep_last: 50}
  log: {type: list<string>, reducer: {expr: 'concat(old, new)'}}
nodes:
  note:
    type: set
    update:
      log: ['${input + " " + repeat("-", 150)}']
  front:
    type: agent
    system: You are the front desk. ${vars.policy}
    handoffs: [billing]
  billing:
    type: agent
    system: You are billing. ${vars.policy}
    tools: [refund]
edges:
  - {from: START, to: note}
  - {from: note, to: front}

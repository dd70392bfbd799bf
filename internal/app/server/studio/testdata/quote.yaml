version: 1
description: A form whose fields are required, last, or add up.

state:
  count: {type: int, required: true, scope: run}
  plan: {type: string, enum: [basic, plus], required: true}
  codes: {type: list<int>, required: true}
  discount: {type: int, default: 5}
  total: {type: int, reducer: add}

nodes:
  quote:
    type: reply
    text: ${state.count} ${state.plan} ${state.codes} less ${state.discount}, total ${state.total}

edges:
  - {from: START, to: quote}

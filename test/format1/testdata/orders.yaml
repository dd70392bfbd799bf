# With order.yaml, the flow that made subflows.db.gz. None of them may change.
version: 1
name: orders
state:
  orders: {type: list<string>, default: [tea, 米, figs]}
  notes: {type: list<string>, reducer: append}
nodes:
  each:
    type: flow
    for_each: state.orders
    file: order.yaml
    with: {order: "${item}"}
    into: {notes: note}
edges:
  - {from: START, to: each}

version: 1
vars:
  shop: Harbour Books   # as customers know it
types:
  Order: {type: object, fields: {number: string, due: date}}
models:
  default: ollama/small
  careful: ollama/large
tools:
  find_order:
    description: Finds an order at ${vars.shop}.
    parameters: {number: string}
    expr: '{number: args.number, due: "2027-05-03"}'

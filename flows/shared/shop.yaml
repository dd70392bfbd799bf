version: 1
description: What the flows of one shop have in common. Each pays only for the entries that it uses.

vars:
  shop: Harbour Books
  refund_limit: 50   # A larger refund waits for a person.
  # Sample data. To act for real, put an http request in place of each expr below.
  orders:
    A-17: {item: Atlas of Tides, paid: 120, status: delivered}
    A-18: {item: Pocket Birds, paid: 15, status: packing}

types:
  OrderNumber: {type: string, description: "The order's number, such as A-17."}
  Finding:
    type: object
    fields:
      answer: {type: string, description: "What the pages say, or that they do not say."}
      sources: {type: list<string>, description: The pages that say it.}

knowledge:
  help: {files: [../knowledge/faq]}

tools:
  search_help:
    description: Searches the shop's help pages, in English or Chinese.
    knowledge: help
  notes:
    description: The records are about this customer.
    memory: [search, put, forget]
  find_order:
    description: What was ordered, what was paid, and where the order stands.
    parameters: {order: OrderNumber}
    expr: vars.orders[args.order] ?? "there is no such order"
  refund:
    description: Pays back all or part of an order.
    parameters: {order: OrderNumber, amount: number}
    expr: '"refunded " + string(args.amount) + " for order " + args.order'
    approve:
      when: args.amount > vars.refund_limit
      question: Refund ${args.amount} for order ${args.order}?

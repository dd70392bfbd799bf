version: 1
name: helpdesk
description: A front agent and two specialists, with refunds that a person approves and memory through tools.
use: [shared/shop.yaml]

tools:
  change_address:
    description: Sends an order to another address. This sample only notes it.
    parameters: {order: OrderNumber, address: string}
    update:
      addresses: {"${args.order}": "${args.address}"}

state:
  messages: {type: messages, keep_last: 100}
  addresses: {type: map<string>, reducer: merge, description: The new address of each order.}

nodes:
  front:
    type: agent
    description: General questions about the shop, and whatever is not about one order.
    system: |
      You greet the customers of ${vars.shop}. Reply briefly, in their language.
      Answer general questions from the help pages. Pass anything about an order to a specialist.
      Save lasting facts that the customer tells you, and look them up when they would help.
    tools: [search_help, notes]
    handoffs: [billing, delivery]
  billing:
    type: agent
    description: Refunds, payments and invoices.
    system: |
      You deal with payments at ${vars.shop}. Reply briefly, in the customer's language.
      Look an order up before you refund it, and never refund more than was paid.
      Tell the customer the amount that was really refunded. Pass on what is not about payments.
    tools: [find_order, refund, notes]
    handoffs: [front, delivery]
  delivery:
    type: agent
    description: Where an order is, and changes of address.
    system: |
      You deal with deliveries at ${vars.shop}. Reply briefly, in the customer's language.
      An address can be changed only while the order is packing. Pass on what is not about deliveries.
    tools: [find_order, change_address, notes]
    handoffs: [front, billing]

edges:
  - from: START
    to: front

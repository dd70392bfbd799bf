version: 1
description: A form with a field of each kind, and two questions at once.

vars:
  unit: pieces

state:
  product: {type: string, required: true, description: What is ordered.}
  amount: int
  gift: bool
  speed: {type: string, enum: [standard, express]}
  tags: list<string>
  address:
    type: object
    fields: {city: string}
  colour: string
  size: int
  line: string

nodes:
  ask_colour:
    type: ask
    question: Which colour?
    into: colour
  ask_size:
    type: ask
    question: Which size?
    into: size
  write:
    type: set
    update:
      line: ${state.amount} ${vars.unit} of ${state.colour} ${state.product} ${state.size} to ${state.address.city}, ${state.speed}, ${state.gift}, ${state.tags}

edges:
  - from: START
    to: [ask_colour, ask_size]
  - from: [ask_colour, ask_size]
    to: write

version: 1
state:
  messages: messages
  city: string
  note: string
nodes:
  where: {type: ask, question: "Which city?", into: city}
  book:
    type: reply
    text: Booked ${state.city}${state.note}
edges:
  - {from: START, to: where}
  - {from: where, to: book}

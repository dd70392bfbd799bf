version: 1
state:
  guests: {type: int, description: With children}
  price: number
  day: date
  sure: bool
  size: {type: int, enum: [1, 2]}
  sides: {type: list<string>, enum: [rice, salad]}
  tags: list<string>
  address: {type: object, fields: {street: {type: string, required: true}, floor: int}}
  scores: map<int>
nodes:
  intro: {type: reply, text: Some questions.}
  guests: {type: ask, question: guests, into: guests}
  price: {type: ask, question: price, into: price}
  day: {type: ask, question: day, into: day}
  sure: {type: ask, question: sure, into: sure}
  size: {type: ask, question: size, into: size}
  sides: {type: ask, question: sides, into: sides}
  tags: {type: ask, question: tags, into: tags}
  address: {type: ask, question: address, into: address}
  scores: {type: ask, question: scores, into: scores}
  say: {type: reply, text: "${state.guests} ${state.price} ${state.day} ${state.sure} ${state.size} ${state.sides} ${state.tags} ${state.address} ${state.scores}"}
edges:
  - {from: START, to: intro}
  - {from: intro, to: [guests, price, day, sure, size, sides, tags, address, scores]}
  - {from: [guests, price, day, sure, size, sides, tags, address, scores], to: say}

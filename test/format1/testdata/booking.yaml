# The flow that made format1.db.gz. Neither may change.
version: 1
name: booking

models:
  memory:
    model: openai/embed
    base_url: ${env.EMBED_URL}

tools:
  reserve:
    parameters:
      guests: int
    expr: '"table for " + string(args.guests)'
    approve: true

state:
  messages: messages
  facts: {type: memories, scope: run}
  visits: {type: int, reducer: add}
  notes: {type: list<string>, reducer: append, keep_last: 2}
  prices: {type: map<number>, reducer: merge}
  menu: string
  guests: int
  table: string

nodes:
  remember:
    type: extract-memory
    rules:
      - match: (?:I live in |我住在)(?P<city>\pL+)
        key: home
        kind: location
        text: Lives in ${match.city}
  count:
    type: set
    update:
      visits: 1
      notes: [one, 二, three]
      prices: {tea: 2.5}
  recall:
    type: retrieve
    from: memory
    into: facts
  # These two share a step, so a waiting thread has the model's reply in its journal.
  suggest:
    type: llm
    prompt: Suggest a dish.
    into: menu
    cache: 90d
  how_many:
    type: ask
    question: For how many?
    into: guests
  book:
    type: call
    tool: reserve
    args:
      guests: ${state.guests}
    into: table
  tell:
    type: reply
    text: ${state.table}, ${state.menu}, ${state.facts[0].text}

edges:
  - {from: START, to: [remember, count]}
  - {from: remember, to: recall}
  - {from: recall, to: [suggest, how_many]}
  - {from: [count, suggest, how_many], to: book}
  - {from: book, to: tell}

version: 1
name: travel
description: Collects a destination, dates and a budget, searches sample offers and asks for confirmation.

vars:
  cities: [Paris, Tokyo, Lisbon, 北京, 成都, 三亚]
  in_figures: ^[\d\s-]{10,}(to|until|到|至|[–~～])[\d\s-]{10,}$
  restart: [reset, restart, start over, start again, from scratch, 重新开始, 重来, 从头, 重置]
  negation: ["n't ", "n’t ", "not ", "dont ", 不要, 不用, 不想, 别]
  offers: [{hotel: Hostel, price: 1500}, {hotel: Garden Inn, price: 4800}, {hotel: Grand Hotel, price: 12000}]

types:
  Offer: {type: object, fields: {hotel: string, price: int}}

tools:
  find_trips:
    description: Sample offers. To search for real, put an http request in place of expr.
    parameters: {destination: string, dates: list<date>, budget: int}
    expr: filter(vars.offers, .price <= args.budget)

state:
  messages: {type: messages, keep_last: 40}
  # A run lasts through its questions, so each trip starts with these empty.
  chinese: {type: bool, scope: run}
  destination: {type: string, nullable: true, scope: run, description: The city that the user wants to visit.}
  dates:
    type: list<date>
    scope: run
    description: The first and the last day of the trip.
    migrate: dates(old ?? "")   # It once held text.
  budget: {type: int, nullable: true, scope: run, description: The most that the user will spend.}
  offers: {type: list<Offer>, scope: run}
  confirmed: {type: bool, scope: run}
  named_city: {type: bool, scope: run, was: []}

nodes:
  read:
    type: set
    description: Takes what rules can read from the latest message.
    update:
      chinese: ${state.chinese || input matches `\p{Han}`}
      named_city: ${any(vars.cities, lower(#) == lower(trim(input, " .!。！")))}
      destination: ${find(vars.cities, lower(#) == lower(trim(input, " .!。！"))) ?? state.destination}
      dates: '${len(dates(input)) > 0 ? dates(input) : state.dates}'
  understand:
    type: llm
    description: Reads a message that is not just a city that we know, or just dates.
    when: len(dates(input)) == 0 && not (input matches vars.in_figures) && not state.named_city
    system: |
      Today is ${now().Format("Monday 2006-01-02")}. Take the trip's details from the user's message.
      Give null for whatever it does not clearly say, and for a day that does not exist.
      Do not reorder dates, and do not guess whether 03/05 is in March or in May.
    prompt: ${input}
    into: [destination, dates, budget]
    on_error: continue
  ask_destination:
    type: ask
    question: '${state.chinese ? "你想去哪个城市？" : "Which city would you like to visit?"}'
  ask_dates:
    type: ask
    question: '${state.chinese ? "哪天出发，哪天回来？" : "From when to when?"}'
  wrong_dates:
    type: reply
    text: '${state.chinese ? "日期必须存在，回程也不能早于出发。" : "I need two real dates, the earlier first."}'
  ask_budget:
    type: ask
    question: '${state.chinese ? "预算是多少？" : "What is your budget?"}'
    into: budget
    check: answer > 0
    again: '${state.chinese ? "请告诉我一个金额，比如 8000。" : "Please give one amount, such as 8,000."}'
  search:
    type: call
    tool: find_trips
    args:
      destination: ${state.destination ?? ""}
      dates: ${state.dates}
      budget: ${state.budget ?? 0}
    into: offers
  too_little:
    type: reply
    text: '${state.chinese ? "示例数据里没有这个预算内的行程。" : "The sample data has no trip within that budget."}'
  confirm:
    type: ask
    question: |-
      ${state.destination}, ${join(state.dates, " – ")}: ${last(state.offers).hotel}, ${last(state.offers).price}
      ${state.chinese ? "（示例数据）确认这个行程吗？" : "(sample data) Shall I confirm this trip?"}
    into: confirmed
    again: '${state.chinese ? "请回答“是”或“不”。" : "Please answer yes or no."}'
  done:
    type: reply
    text: '${state.chinese ? "已确认。这只是示例，没有真正预订。" : "Confirmed. This is a sample, so nothing was booked."}'
  start_over:
    type: set
    reset: [destination, dates, budget, offers]
    update:
      chinese: ${state.chinese || input matches `\p{Han}`}

intercept:
  - when: any(clauses(input), contains_any(#, vars.restart) && not contains_any(#, vars.negation))
    to: start_over

edges:
  - {from: START, to: read}
  - {from: read, to: understand}
  - {from: understand, to: ask_destination, when: state.destination == null}
  - {from: understand, to: ask_dates, when: len(state.dates) == 0 && not (input matches vars.in_figures)}
  - {from: understand, to: wrong_dates, when: "len(state.dates) != 2 || state.dates[0] > state.dates[1]"}
  - {from: understand, to: ask_budget, when: state.budget == null}
  - {from: understand, to: search}
  - {from: wrong_dates, to: ask_dates}
  - {from: [ask_destination, ask_dates], to: read}
  - {from: ask_budget, to: search}
  - {from: search, to: too_little, when: len(state.offers) == 0}
  - {from: search, to: confirm}
  - {from: too_little, to: ask_budget}
  - {from: confirm, to: done, when: state.confirmed}
  - {from: confirm, to: start_over}
  - {from: start_over, to: ask_destination}

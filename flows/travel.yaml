version: 1
name: travel
description: Collects a destination, dates and a budget, searches sample offers and asks for confirmation.

vars:
  # Answers that a rule can read, so that they cost no model call.
  cities: [Paris, Tokyo, Lisbon, 北京, 成都, 三亚]
  date_range: ^\s*\d{4}-\d\d-\d\d\s*(to|until|到|至|[-–~～])\s*\d{4}-\d\d-\d\d\s*$
  # A whole clause, so "don't start over" and "不要重新开始" are none. A \ at a line's end joins it to the next.
  start_over: "(?i)(^|[,.!;，。！；])\\s*((no|ok|please|actually|just|let['’]?s|let (me|us)|(can|could|shall) (I|we|you)|I (want|need) to|I(['’]d| would) like to|\
    我们?|咱们|[想要请那]|还是|可以|能不?能?|帮我|算了) ?)*\
    (/?reset|restart|(start|begin) (all )?(over|again|over again|afresh|from (scratch|the beginning))|(重新|从头)(开始|再?来过?)|重来|重置)\
    ( please|一[次遍下]|[吧吗好])*\\s*([,.!?;，。！？；]|$)"

tools:
  find_trips:
    description: Sample offers. To search for real, put an http request in place of expr.
    parameters:
      destination: string
      dates: string
      budget: int
    expr: >-
      filter([{hotel: "Hostel", price: 1500}, {hotel: "Garden Inn", price: 4800}, {hotel: "Grand Hotel", price: 12000}],
             .price <= args.budget)

state:
  messages: {type: messages, keep_last: 40}
  # A run lasts through its questions, so each trip starts with these empty.
  chinese: {type: bool, scope: run}
  destination: {type: string, nullable: true, scope: run, description: The city that the user wants to visit.}
  dates: {type: string, nullable: true, scope: run, description: "The first and last day, as YYYY-MM-DD to YYYY-MM-DD."}
  dates_ok: {type: bool, scope: run}
  budget: {type: int, nullable: true, scope: run, description: The most that the user will spend.}
  offers:
    type: list<object>
    scope: run
    fields: {hotel: string, price: int}
  confirmed: {type: bool, scope: run}

nodes:
  read:
    type: set
    description: Takes what rules can read from the latest message.
    update:
      chinese: ${state.chinese || input matches `\p{Han}`}
      destination: ${find(vars.cities, lower(#) == lower(trim(input, " .!。！"))) ?? state.destination}
      dates: >-
        ${input matches vars.date_range ? trim(input) : state.dates}
  understand:
    type: llm
    when: not (input matches vars.date_range || any(vars.cities, lower(#) == lower(trim(input, " .!。！"))))
    system: |
      Today is ${now().Format("Monday 2006-01-02")}. Take the trip's details from the user's message.
      Give null for whatever it does not clearly say. Do not correct or reorder dates.
    prompt: ${input}
    into: [destination, dates, budget]
  missing:
    type: set
    description: Checks a range of dates, and takes a model's other wording if it has two numbers. AddDate turns a day that does not exist into another.
    update:
      dates_ok: >-
        ${let dates = trim(state.dates ?? "");
          not (dates matches vars.date_range) ? dates matches `\d\D+\d`
          : dates[:10] <= dates[-10:] && all([dates[:10], dates[-10:]],
            date(#[:4] + "-01-01").AddDate(0, int(#[5:7]) - 1, int(#[8:]) - 1).Format("2006-01-02") == #)}
  ask_destination:
    type: ask
    question: >-
      ${state.chinese ? "你想去哪个城市？" : "Which city would you like to visit?"}
  ask_dates:
    type: ask
    question: >-
      ${state.dates == null
        ? (state.chinese ? "哪天出发，哪天回来？" : "From when to when?")
        : (state.chinese ? "日期必须存在，回程也不能早于出发。哪天出发，哪天回来？" : "I need two real dates, the earlier first. From when to when?")}
  ask_budget:
    type: ask
    question: >-
      ${state.chinese ? "预算是多少？" : "What is your budget?"}
    into: budget
    check: answer > 0
    again: >-
      ${state.chinese ? "请告诉我一个金额，比如 8000。" : "Please give one amount, such as 8,000."}
  search:
    type: call
    tool: find_trips
    args:
      destination: ${state.destination ?? ""}
      dates: ${state.dates ?? ""}
      budget: ${state.budget ?? 0}
    into: offers
  too_little:
    type: reply
    text: >-
      ${state.chinese ? "示例数据里没有这个预算内的行程。" : "The sample data has no trip within that budget."}
  confirm:
    type: ask
    question: |-
      ${state.destination}, ${state.dates}: ${last(state.offers).hotel}, ${last(state.offers).price}
      ${state.chinese ? "（示例数据）确认这个行程吗？" : "(sample data) Shall I confirm this trip?"}
    into: confirmed
    again: >-
      ${state.chinese ? "请回答“是”或“不”。" : "Please answer yes or no."}
  done:
    type: reply
    text: >-
      ${state.chinese ? "已确认。这只是示例，没有真正预订。" : "Confirmed. This is a sample, so nothing was really booked."}
  start_over:
    type: set
    reset: [destination, dates, budget, offers]
    update:
      chinese: ${state.chinese || input matches `\p{Han}`}

intercept:
  - when: input matches vars.start_over
    to: start_over

edges:
  - from: START
    to: read
  - from: read
    to: understand
  - from: understand
    to: missing
  - from: missing
    to: ask_destination
    when: state.destination == null
  - from: missing
    to: ask_dates
    when: not state.dates_ok
  - from: missing
    to: ask_budget
    when: state.budget == null
  - from: missing
    to: search
  - from: [ask_destination, ask_dates]
    to: read
  - from: ask_budget
    to: search
  - from: search
    to: too_little
    when: len(state.offers) == 0
  - from: search
    to: confirm
  - from: too_little
    to: ask_budget
  - from: confirm
    to: done
    when: state.confirmed
  - from: confirm
    to: start_over
  - from: start_over
    to: ask_destination

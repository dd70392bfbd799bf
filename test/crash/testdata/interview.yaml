# Streamed replies, a question that is asked again, a join of unequal branches,
# and a loop of steps that call nothing.
version: 1
state:
  messages: messages
  turns: {type: int, reducer: add}
  age: int
  total: {type: int, reducer: add}
  remark: string
nodes:
  greet:
    type: llm
    system: "greet:"
  age:
    type: ask
    question: Your age?
    into: age
    check: answer > 100
    again: Your real age, please.
  count:
    type: set
    update:
      total: ${run.step}
  muse:
    type: llm
    prompt: "muse: ${state.total}"
    into: remark
  conclude:
    type: llm
    system: "conclude: ${state.remark} ${state.age}"
  finish:
    type: set
    update: {turns: 1}
edges:
  - {from: START, to: greet}
  - {from: greet, to: [age, count]}
  - {from: count, to: count, when: run.visits.count < 4}
  - {from: count, to: muse}
  - {from: [age, muse], to: conclude}
  - {from: conclude, to: finish}

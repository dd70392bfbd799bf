# Answers a question about an order.
version: 1
use: [shared/common.yaml]

state:
  messages: {type: messages, keep_last: 20}
  topic: {type: string, enum: [billing, shipping]}   # chosen by sort
  order: Order
  visits:
    type: int
    reducer: add

nodes:
  sort:   # the first step
    type: set
    update:
      topic: '${input contains "pay" ? "billing" : "shipping"}'
      visits: 1
  look_up:
    type: call
    tool: find_order
    args: {number: "${input}"}
    into: order
  answer:
    type: llm
    system: {file: prompts/answer.md}
  bill:
    type: reply
    text: |
      你好 😀 ${vars.shop}: ${state.topic}
      第 ${state.visits} 次 🎉 ${run.visits.sort}

edges:
  - {from: START, to: sort}
  - from: sort
    to: bill
    when: state.topic == "billing"   # money comes first
  - {from: sort, to: look_up}
  - {from: look_up, to: answer}

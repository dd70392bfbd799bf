version: 1
tools:
  stock: {expr: '"in stock"'}
  courier: {expr: '"booked"'}
state:
  order: string
  messages: messages
  sure: bool
  note: string
nodes:
  agent: {type: llm, prompt: "${state.order}", tools: [stock]}
  act: {type: tools}
  ship: {type: call, tool: courier, on_error: continue}
  confirm: {type: ask, question: "Send ${state.order}?", into: sure}
  write: {type: set, update: {note: "${state.order} ${state.messages[1].content} ${run.errors[0].node} ${state.sure}"}}
edges:
  - {from: START, to: agent}
  - {from: agent, to: act}
  - {from: act, to: ship}
  - {from: ship, to: confirm}
  - {from: confirm, to: write}

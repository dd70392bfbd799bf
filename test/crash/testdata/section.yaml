version: 1
state:
  task: string
  note: string
  text: string
  words: int
nodes:
  draft:
    type: llm
    prompt: "${state.task}: draft ${state.note}"
    into: text
  length:
    type: ask
    question: How long should ${state.text} be?
    into: words
  revise:
    type: llm
    prompt: "${state.task}: revise ${state.text} to ${state.words}"
    into: text
edges:
  - {from: START, to: draft}
  - {from: draft, to: length}
  - {from: length, to: revise}

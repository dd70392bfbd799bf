# A loop round a map of model calls and a map of subflows that ask questions.
# A prompt begins with its task: the top-level node and the item.
version: 1
state:
  turns: {type: int, reducer: add}
  outline: string
  title: string
  notes: {type: list<string>, reducer: append}
  sections: {type: list<string>, reducer: append}
nodes:
  plan:
    type: llm
    prompt: "plan: ${state.turns} ${run.visits.plan} ${state.sections}"
    into: outline
  research:
    type: llm
    for_each: 0..5
    concurrency: 3
    prompt: "research[${index}]: ${state.outline}"
    into: notes
  name:
    type: llm
    prompt: "name: ${state.outline}"
    into: title
  write:
    type: flow
    for_each: state.notes[-2:]
    file: section.yaml
    with:
      task: write[${index}]
      note: ${item} ${state.title}
    into: {sections: text}
  finish:
    type: set
    update: {turns: 1}
edges:
  - {from: START, to: plan}
  - {from: plan, to: [research, name]}
  - {from: [research, name], to: write}
  - {from: write, to: plan, when: run.visits.plan < 2}
  - {from: write, to: finish}

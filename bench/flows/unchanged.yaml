version: 1
description: Writes a large text again at every step, alone and in a record.
state:
  count: {type: int, reducer: add}
  limit: int
  page: string
  record: map<any>
nodes:
  again:
    type: set
    update:
      count: 1
      page: ${state.page}
      record:
        step: ${state.count}
        page: ${state.record.page}
edges:
  - from: START
    to: again
  - from: again
    to: again
    when: state.count < state.limit
  - from: again
    to: END

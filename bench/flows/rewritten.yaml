version: 1
description: Writes whole values that each differ from the last by one message.
state:
  log: list<string>
  window: list<string>
  by_turn: map<string>
  text: string
nodes:
  keep:
    type: set
    update:
      log: ${concat(state.log, [input])}
      window: ${concat(state.window[-99:], [input])}
      by_turn: ${fromPairs(concat(toPairs(state.by_turn), [[string(len(state.log)), input]]))}
      text: ${state.text + input}
edges:
  - from: START
    to: keep

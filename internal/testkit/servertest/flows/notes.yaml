version: 1
state:
  messages: messages
  facts: {type: memories, scope: run}
nodes:
  learn:
    type: extract-memory
    rules:
      - match: I like (?P<thing>.+)
        kind: preference
        text: Likes ${match.thing}
  recall: {type: retrieve, from: memory, into: facts}
  say:
    type: reply
    text: Known ${map(state.facts, .text)}
edges:
  - {from: START, to: learn}
  - {from: learn, to: recall}
  - {from: recall, to: say}

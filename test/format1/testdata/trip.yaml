# A subflow is replayed from its start, so every kind of call here must be found in the journal.
version: 1
knowledge:
  guide: {files: [guide]}
tools:
  insure:
    parameters: {city: string}
    http: {url: "${env.AGENCY}/insure/${args.city}"}
  weather:
    description: Tomorrow's weather.
    parameters: {city: string}
    http: {url: "${env.AGENCY}/weather/${args.city}"}
  book:
    description: Books a trip.
    parameters: {city: string, nights: {type: int, default: 2}}
    http: {url: "${env.AGENCY}/book/${args.city}", json: "${args}"}
    approve: true
state:
  city: string
  messages: messages
  summary: string
  facts: memories
  passages: documents
  pace: {type: string, enum: [slow, fast]}
  sure: bool
  plan: string
nodes:
  learn:
    type: extract-memory
    namespace: [users, "${run.user}", "${state.city}"]
    instructions: learn ${state.city}
    kinds: [preference]
    profile: {diet: string}
    rules: [{match: "I live in (?P<home>\\pL+)", key: home, text: "Lives in ${match.home}"}]
  jot: {type: memory, put: {kind: trip, text: "Asked about ${state.city}"}}
  recall: {type: retrieve, from: memory, namespace: [users, "${run.user}", "${state.city}"], query: lives, into: facts}
  look: {type: retrieve, from: guide, query: "${state.city}", into: passages}
  brief:
    type: set
    update:
      messages: [{role: assistant, content: "Where to?"}, {role: user, content: "${state.city}"}]
  compact: {type: summarize, keep: 1, instructions: "compact ${state.city}"}
  pace: {type: llm, prompt: "pace ${state.city}", into: pace}
  insure: {type: call, tool: insure, args: {city: "${state.city}"}, on_error: continue}
  agent:
    type: llm
    system: "agent ${state.city} ${state.summary} ${state.facts} ${state.passages}"
    tools: [weather, book]
    trim: {max_messages: 10}
  act: {type: tools}
  confirm: {type: ask, question: "Keep ${state.city}?", into: sure}
  write: {type: set, update: {plan: "${state.summary}, ${state.pace}, ${run.errors[0].node}, ${state.messages[-3].content}, ${state.sure}"}}
edges:
  - {from: START, to: learn}
  - {from: learn, to: jot}
  - {from: jot, to: [recall, look]}
  - {from: [recall, look], to: brief}
  - {from: brief, to: compact}
  - {from: compact, to: [pace, insure]}
  - {from: [pace, insure], to: agent}
  - {from: agent, to: act, when: has_tool_calls(state.messages)}
  - {from: agent, to: confirm}
  - {from: act, to: agent}
  - {from: confirm, to: write}

version: 1
description: A form that calls a model.
state:
  summary: {type: string, default: nothing yet}
nodes:
  summarize: {type: llm, prompt: "${input}", into: summary, cache: 1h}
edges:
  - {from: START, to: summarize}

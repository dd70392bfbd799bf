version: 1
state:
  results: {type: list<string>, reducer: append}
nodes:
  each:
    type: llm
    for_each: 0..3
    concurrency: 1
    prompt: ${index}
    into: results
    retry: {attempts: 2, backoff: 1ms}
edges:
  - {from: START, to: each}

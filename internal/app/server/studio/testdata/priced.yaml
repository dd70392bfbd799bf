version: 1
models:
  priced:
    model: openai/mock
    base_url: ${env.MODEL}/v1
    price: {input: 1000, output: 2000}
state:
  messages: {type: messages, keep_last: 10}
nodes:
  answer: {type: llm, model: priced}
edges:
  - {from: START, to: answer}

version: 1
name: chat
description: A chatbot that remembers its thread.

state:
  messages: messages

nodes:
  answer:
    type: llm
    system: You are a helpful assistant. Reply in the user's language.
    # The thread keeps everything; the model gets as much of the end as fits.
    trim:
      max_tokens: 8000
      start_on: user

edges:
  - from: START
    to: answer

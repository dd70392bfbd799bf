version: 1
name: long-chat
description: A chatbot whose context stays small however long the thread grows.

state:
  messages: messages
  summary: string

nodes:
  answer:
    type: llm
    system: |
      You are a helpful assistant. Reply in the user's language.
      Earlier in this conversation: ${state.summary}
    # A bound on each request, should messages be huge or summarizing fail.
    trim:
      max_tokens: 4000
      start_on: user
  compact:
    type: summarize
    when: len(state.messages) > 6
    keep: 2
    instructions: Always keep the user's name, and what they asked you to remember.
    on_error: continue

edges:
  - from: START
    to: answer
  - from: answer
    to: compact

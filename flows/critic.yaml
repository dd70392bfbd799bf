version: 1
name: critic
description: Judges a draft against the task in the message. writer.yaml runs it as a subflow.

state:
  draft: {type: string, required: true}
  # A model fills fields in order, so it gives its reasons before its verdict.
  advice: {type: string, description: "What to change, in two sentences at most."}
  approved: {type: bool, description: Whether the draft is good enough as it is.}

nodes:
  judge:
    type: llm
    system: You are a strict editor.
    prompt: |
      The task was: ${input}

      Draft: ${state.draft}
    into: [advice, approved]

edges:
  - from: START
    to: judge

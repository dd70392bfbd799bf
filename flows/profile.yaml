version: 1
name: profile
description: Keeps a user's name, height and favourite foods, and recommends meals from them in any thread.

state:
  messages: {type: messages, keep_last: 40}
  profile: {type: memories, scope: run}

nodes:
  recall:
    type: retrieve
    from: memory
    into: profile
  answer:
    type: llm
    system: |
      You recommend food. Reply briefly, in the user's language, and suit what you know of them.
      What they say now counts for more than the notes about them in the context.
    context: ${state.profile}
  learn:
    type: extract-memory
    # Each field is one record under its own name, so a new value replaces the old.
    profile:
      name: {type: string, description: What the user is called.}
      height_cm: {type: int, description: The user's height in centimetres.}
      favourite_foods: {type: list<string>, description: The foods and cuisines that the user likes now.}
    on_error: continue

edges:
  - from: START
    to: recall
  - from: recall
    to: answer
  - from: answer
    to: learn

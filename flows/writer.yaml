version: 1
name: writer
description: Drafts a text, has critic.yaml judge it, and revises until it passes.

vars:
  max_drafts: 3

state:
  draft: {type: string, scope: run}
  approved: {type: bool, scope: run}
  advice: {type: string, scope: run}

nodes:
  write:
    type: llm
    prompt: Write the following, and reply with the text alone. ${input}
    into: draft
  review:
    type: flow
    file: critic.yaml
    with:
      draft: ${state.draft}
    into:
      approved: approved
      advice: advice
  revise:
    type: llm
    prompt: |
      The task was: ${input}
      Revise this draft as the critic advises, and reply with the text alone.

      Draft: ${state.draft}

      Advice: ${state.advice}
    into: draft
  deliver:
    type: reply
    text: ${state.draft}

edges:
  - from: START
    to: write
  - from: [write, revise]
    to: review
  - from: review
    to: deliver
    when: state.approved || run.visits.review >= vars.max_drafts
  - from: review
    to: revise

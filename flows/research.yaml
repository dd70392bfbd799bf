version: 1
name: research
description: A supervisor sets questions, researchers look into them side by side, and a report joins the findings.
use: [shared/shop.yaml]

vars:
  researchers: 4   # in each pass
  passes: 2

budget: {calls: 60}

state:
  messages: {type: messages, keep_last: 20}
  questions: {type: list<string>, scope: run, description: What is still to be found out.}
  findings: {type: map<Finding>, reducer: merge, scope: run, description: By question.}

nodes:
  supervise:
    type: llm
    system: {file: prompts/supervisor.md}
    prompt: ${input}
    into: questions
  research:
    type: agent
    for_each: take(uniq(state.questions), vars.researchers)
    key: ${item}
    system: {file: prompts/researcher.md}
    prompt: ${item}
    tools: [search_help]
    max_rounds: 4
    into: findings
    on_error: continue
  report:
    type: llm
    system: {file: prompts/report.md}
    prompt: ${input}

edges:
  - {from: START, to: supervise}
  - {from: supervise, to: research, when: len(state.questions) > 0}
  - {from: supervise, to: report}
  - {from: research, to: supervise, when: run.visits.research < vars.passes}
  - {from: research, to: report}

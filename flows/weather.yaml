version: 1
name: weather
description: An agent that looks up the weather, and remembers what it found.

vars:
  weather_url: https://wttr.in   # needs no key
  max_rounds: 3                  # of tool calls, for one message

tools:
  weather:
    description: The weather in a city right now.
    parameters:
      city: {type: string, description: "The city's name, such as Paris or 北京."}
    http:
      url: ${vars.weather_url}/${args.city}
      query:
        format: "%l: %C, %t (feels like %f), wind %w, humidity %h"
        m: ""                    # metric units
    timeout: 15s
    max_output: 2000

state:
  messages: {type: messages, keep_last: 60}
  llm_calls: {type: int, reducer: add, description: How often the model was asked in this thread.}

nodes:
  agent:
    type: agent
    system: |
      You tell people about the weather, briefly and in their language.
      Use the weather tool for current conditions, and never make them up.
      If they ask about something you looked up earlier, answer from the conversation.
    tools: [weather]
    max_rounds: ${vars.max_rounds}
  count:
    type: set
    update:
      # The model's replies since the user's latest message.
      llm_calls: ${count(state.messages[findLastIndex(state.messages, .role == "user") ?? 0:], .role == "assistant")}

edges:
  - from: START
    to: agent
  - from: agent
    to: count

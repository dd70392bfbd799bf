tests:
  - name: looks the weather up, and later answers from the thread
    turns:
      - message: What is the weather in Paris?
        mock:
          agent:
            - tool_calls: [{name: weather, args: {city: Paris}}]
            - It is sunny and 21°C in Paris.
          tool:weather: "Paris: Sunny, +21°C"
        expect:
          path: [agent, count]
          reply: {equals: It is sunny and 21°C in Paris.}
          assert:
            - state.llm_calls == 2
      - message: What was the weather just now?
        mock:
          agent: It was sunny, at 21°C.
        expect:
          path: [agent, count]
          assert:
            - prompts.agent contains "Sunny, +21°C"
            - state.llm_calls == 3

  - name: looks up two cities at once
    turns:
      - message: 北京和上海天气怎么样？
        mock:
          agent:
            - tool_calls: [{name: weather, args: {city: 北京}}, {name: weather, args: {city: 上海}}]
            - 北京晴，上海有雨。
          tool:weather: [Clear, Rain]
        expect:
          assert:
            - map(filter(state.messages, .role == "tool"), .content) == ["Clear", "Rain"]

  - name: tells the model of a wrong call
    turns:
      - message: And the weather?
        mock:
          agent:
            - tool_calls: [{name: weather, args: {}}]
            - In which city?
        expect:
          assert:
            - state.messages[2].content contains "city"

  - name: answers without the tool after three rounds
    turns:
      - message: What is the weather in Oslo?
        mock:
          agent:
            - &again {tool_calls: [{name: weather, args: {city: Oslo}}]}
            - *again
            - *again
            - I could not get the weather.
          tool:weather: {error: the server answered 503}
        expect:
          status: done
          reply: I could not get the weather.
          assert:
            - len(calls) == 3 && state.llm_calls == 4

tests:
  - name: researches two questions side by side, and reports
    turns:
      - message: What does it cost to try a book and send it back?
        mock:
          supervise:
            - questions: ["What does shipping cost?", "Are returns free?"]
            - questions: []
          research: # A list of answers for each question.
            - - tool_calls: [{name: search_help, args: {query: shipping cost}}]
              - {answer: Four pounds., sources: [shipping.md]}
            - - tool_calls: [{name: search_help, args: {query: return an item}}]
              - {answer: Yes., sources: [returns.md]}
          report: It costs four pounds.
        expect:
          path: [supervise, research, supervise, report]
          reply: It costs four pounds.
          assert:
            - state.findings["Are returns free?"].sources == ["returns.md"]
            - prompts.research contains "prepaid label"
            - prompts.report contains "Four pounds."

  - name: reports after the last pass, also if a researcher fails
    vars: {passes: 1}
    turns:
      - message: 运费和保修怎么样？
        mock:
          supervise: {questions: [运费是多少？, 保修多久？]}
          research:
            - error: the model is overloaded
            - {answer: 两年。, sources: [orders.md]}
          report: 保修两年。运费没有查到。
        expect:
          path: [supervise, research, report]
          assert:
            - keys(state.findings) == ["保修多久？"]
            - 'prompts.report contains "failed: 1"'

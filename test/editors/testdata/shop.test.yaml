tests:
  - name: bills
    turns:
      - message: How do I pay?
        expect:
          path: [sort, bill]   # no model is asked
          state: {topic: billing}
          assert: state.visits == 1
  - name: answers
    vars: {shop: 海港书店}
    turns:
      - message: A-17
        mock:
          tool:find_order: {number: A-17, due: 2027-05-03}
          answer: It is on its way.
        expect:
          path: [sort, look_up, answer]
          assert:
            - prompts.answer contains "海港书店" && state.topic == "shipping"

tests:
  - name: sees the task and the draft
    turns:
      - message: A slogan for tea
        set:
          draft: Tea is a drink.
        mock:
          judge: {advice: Say why anyone should want it., approved: false}
        expect:
          assert:
            - prompts.judge contains "A slogan for tea" && prompts.judge contains "Tea is a drink."
            - not state.approved

tests:
  - name: a turn sees the ones before it, in its own thread only
    turns:
      - message: My name is Ann.
        mock:
          answer: Hello, Ann.
      - message: 我叫什么？
        mock:
          answer: 你叫 Ann。
        expect:
          reply: {equals: 你叫 Ann。}
          assert:
            - prompts.answer contains "My name is Ann."
            - len(state.messages) == 4
      - message: What is my name?
        thread: second
        mock:
          answer: You have not told me.
        expect:
          assert:
            - not (prompts.answer contains "Ann")

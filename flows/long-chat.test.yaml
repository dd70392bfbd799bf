tests:
  - name: still knows the name once its message is gone
    turns:
      - message: My name is Ann.
        mock:
          answer: Hello there.
      - &more
        message: 再讲一个笑话
        mock:
          answer: 好的。
        expect:
          path: [answer]
      - *more
      - message: One more.
        mock:
          answer: Here it is.
          compact: The user is called Ann, and likes jokes.
        expect:
          path: [answer, compact]
          assert:
            - prompts.compact contains "My name is Ann."
            - len(state.messages) == 2
      - message: 我叫什么？
        mock:
          answer: 你叫 Ann。
        expect:
          assert:
            - prompts.answer contains "is called Ann"
            - not (prompts.answer contains "My name is Ann.")

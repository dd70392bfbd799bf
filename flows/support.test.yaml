tests:
  - name: answers from the help pages, and replaces a corrected address
    user: ann
    turns:
      - message: I live in Leeds. How do returns work?
        mock:
          answer: Within 30 days.
          remember: {add: [{kind: location, text: Lives in Leeds}]}
        expect:
          status: done
          path: [recall, search, answer, remember]
          assert:
            - prompts.answer contains "prepaid label"
            - '"knowledge/faq/en/returns.md" in last(state.messages).sources'
      - message: I moved to York. What does shipping cost?
        thread: second
        mock:
          answer: Four pounds.
          remember: {update: [{key: location-1, text: Lives in York}]}
        expect:
          assert:
            - prompts.answer contains "Leeds"
            - map(memory, .text) == ["Lives in York"]

  - name: corrects 杭州 to 深圳, and forgets the correction on request
    turns:
      - message: 我住在杭州
        mock:
          answer: 好的。
          remember: {add: [{kind: location, text: 住在杭州}]}
      - message: 不对，我搬到深圳了
        mock:
          answer: 已更新。
          remember: {update: [{key: location-1, text: 住在深圳}]}
        expect:
          assert:
            - map(memory, .text) == ["住在深圳"]
      - message: 忘掉我刚才说的
        expect:
          path: [forget, forgotten]
          assert:
            - map(memory, .text) == ["住在杭州"]

  - name: forgets in English too
    turns:
      - message: I prefer to pay by card.
        mock:
          answer: Certainly.
          remember: {add: [{kind: preference, text: Prefers to pay by card}]}
      - message: Forget what I just said.
        expect:
          reply: {contains: will not remember}
          assert:
            - len(memory) == 0

  - name: takes small talk past the search
    turns:
      - message: Hi, how are you?
        mock:
          answer: Hello. How can I help?
        expect:
          path: [recall, answer]
      - message: 好的，谢谢你的帮助！
        mock:
          answer: 不客气。
        expect:
          path: [recall, answer]

  - name: tells an order to forget from other uses of the word
    turns:
      - message: 我现在住在深圳
        mock:
          answer: 好的。
          remember: {add: [{kind: location, text: 住在深圳}]}
      - message: 我忘记刚才的订单号了，怎么查？
        mock:
          answer: 在订单页面。
          remember: {}
        expect:
          assert:
            - len(memory) == 1
      - message: Actually, can you forget what I just told you?
        expect:
          path: [forget, forgotten]

  - name: says when the pages have no answer, even if remembering fails
    turns:
      - message: Who won the World Cup?
        mock:
          remember: {error: the model is overloaded}
        expect:
          status: done
          reply: {equals: I could not find that in our help pages.}

  - name: summarizes past 20 messages, and keeps the cited answer longest
    turns:
      - message: How do I get an invoice?
        mock:
          answer: It comes by email.
          remember: {}
      - &hello
        message: Hello
        mock:
          answer: Hello.
      - *hello
      - *hello
      - *hello
      - *hello
      - *hello
      - *hello
      - *hello
      - *hello
      - message: Thanks
        mock:
          answer: You are welcome.
          compact: The customer asked for an invoice.
        expect:
          assert:
            - state.summary == "The customer asked for an invoice."
            - len(state.messages) == 5
            - any(state.messages, .content == "It comes by email.")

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
          path: [detect, sort, recall, search, answer, remember]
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
          path: [detect, sort, forget, forgotten]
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
          path: [detect, sort, recall, answer]
      - message: 好的，谢谢你的帮助！
        mock:
          answer: 不客气。
        expect:
          path: [detect, sort, recall, answer]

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
          path: [detect, sort, forget, nothing_to_forget]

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

  - name: keeps the memory when a customer only speaks of forgetting
    mock:
      answer: 好的。
      remember: {}
    turns:
      - message: 忘记刚才设置的密码了怎么办
        expect: &kept
          assert:
            - '"forget" not in path'
      - message: 忘记我刚才下的订单号了
        expect: *kept
      - message: 忘了刚才说的，再说一遍吧
        expect: *kept
      - message: 别把我刚才说的忘了
        expect: *kept
      - message: 你忘了我刚才说的吗？
        expect: *kept
      - message: I don't remember that
        expect: *kept
      - message: Don't forget what I just said
        expect: *kept
      - message: I always forget what I just said
        expect: *kept
      - message: 千万别忘掉我刚才说的
        expect: *kept
      - message: My order number? Don't remember that.
        expect: *kept

  - name: obeys an order to forget however it is put, with no model
    turns:
      - message: 忘记我刚才说的
        expect: &obeyed
          assert:
            - '"forget" in path'
      - message: 把我刚才说的忘了
        expect: *obeyed
      - message: 刚才说的别记了
        expect: *obeyed
      - message: 你能忘掉我刚才说的吗？
        expect: *obeyed
      - message: 别记这个
        expect: *obeyed
      - message: Don't remember that
        expect: *obeyed
      - message: That was wrong, please delete my last message.
        expect: *obeyed

  - name: says when there was nothing to erase
    turns:
      - message: I live in Leeds.
        mock:
          answer: Good to know.
          remember: {add: [{kind: location, text: Lives in Leeds}]}
      - message: Thanks
        mock:
          answer: You are welcome.
      - message: forget what I just said
        expect:
          reply: {contains: erased nothing}
      - message: 忘记我刚才说的
        expect:
          reply: {contains: 没有删除}
          assert:
            - len(memory) == 1

  - name: finds the passages for a follow-up, past small talk
    mock:
      answer: Certainly.
      remember: {}
    turns:
      - message: How do I return an item?
      - message: Thank you
      - message: How long does that take?
        expect:
          assert:
            - prompts.answer contains "within 30 days" && not (prompts.answer contains "Standard delivery")
      - message: 商品有保修吗？
      - message: 多长时间？
        expect:
          assert:
            - last(state.messages).sources == ["knowledge/faq/zh/orders.md"]
      - message: Is it raining?
        expect:
          reply: {contains: could not find}

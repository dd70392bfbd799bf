tests:
  - name: answers and cites the page
    turns:
      - message: How do I return an item?
        expect:
          reply: {contains: within 30 days}
          assert:
            - 'reply contains "Source: knowledge/faq/en/returns.md"'
      - message: 怎么开发票？
        expect:
          reply: {contains: 来源：knowledge/faq/zh/invoices.md}

  - name: says when it does not know
    turns:
      - message: What is the capital of France?
        expect:
          reply: {contains: could not find}
      - message: 今天天气怎么样？
        expect:
          reply: {contains: 没有找到}

  - name: remembers preferences across threads, for one user only
    user: ann
    turns:
      - message: I prefer express shipping.
        expect:
          reply: {contains: Noted}
      - message: 我喜欢顺丰，运费多少钱？
        expect:
          reply: {contains: 4 英镑}
      - message: What do I prefer?
        thread: second
        expect:
          assert:
            - reply contains "Prefers express shipping" && reply contains "喜欢顺丰"
      - message: 我喜欢什么？
        thread: third
        user: bo
        expect:
          reply: {contains: 还没有}
          assert:
            - len(memory) == 0

  - name: answers a question that follows a preference, and keeps the preference
    turns:
      - message: I prefer email, how do I return an item
        expect:
          reply: {contains: [Noted, within 30 days]}
      - message: I prefer express shipping. My order arrived damaged.
        expect:
          reply: {contains: photo of the damage}
      - message: I'd prefer PayPal, do you sell bikes
        expect:
          reply: {contains: [Noted, could not find]}
      - message: Hi, I prefer standard delivery, thanks
        expect:
          reply: Noted, I will remember that.
          assert:
            - map(memory, .text) == ["Prefers email", "Prefers express shipping", "I'd prefer PayPal", "Prefers standard delivery"]

  - name: finds no preference inside a question
    turns:
      - message: 我喜欢的商品能退货不
        expect: &answered
          assert:
            - last(path) == "answer" && len(memory) == 0
      - message: 我喜欢的商品在哪退货
        expect: *answered
      - message: 我喜欢用支付宝可以吗
        expect: *answered
      - message: 我记得我下过单，怎么查物流
        expect: *answered
      - message: Should I prefer express shipping?
        expect: *answered
      - message: If I prefer express, what does it cost?
        expect: *answered
      - message: The colour I prefer is sold out, can I exchange it
        expect: *answered

  - name: tells where the shop ships from what shipping costs
    turns:
      - message: Do you ship to France?
        expect: &abroad
          reply: {contains: We ship internationally}
      - message: Do you ship to Canada?
        expect: *abroad
      - message: Can you deliver to Germany?
        expect: *abroad
      - message: 能发到美国吗
        expect:
          reply: {contains: 国际配送}
      - message: How much is shipping?
        expect:
          reply: {contains: costs £4}

  - name: understands follow-ups, and lets the subject change
    turns:
      - message: How do I return an item?
      - message: How long does that take?
        expect: &returns
          reply: {contains: "Source: knowledge/faq/en/returns.md"}
      - message: Thanks
      - message: Is it free?
        expect: *returns
      - message: Is it raining?
        expect:
          reply: {contains: could not find}
      - message: Shipping cost?
        expect:
          reply: {contains: costs £4}
      - message: How long does it take?
        expect:
          reply: {contains: 3 to 5 business days}
      - message: And to China?
        expect:
          reply: {contains: 7 to 12 business days}

  - name: understands follow-ups in Chinese
    turns:
      - message: 可以寄到国外吗？
      - message: 要多久？
        expect:
          reply: {contains: 7 到 12 个工作日}
      - message: 你几岁
        expect:
          reply: {contains: 没有找到}
      - message: 那发票呢？
        expect:
          reply: {contains: 来源：knowledge/faq/zh/invoices.md}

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

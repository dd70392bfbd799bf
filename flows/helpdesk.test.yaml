tests:
  - name: billing takes over, refunds the amount that a person edits, and keeps the conversation
    turns:
      - message: My atlas came torn. It is order A-17.
        mock:
          front: {tool_calls: [{name: transfer_to_billing}]}
          billing:
            - tool_calls: [{name: find_order, args: {order: A-17}}]
            - tool_calls: [{name: refund, args: {order: A-17, amount: 120}}]
        expect:
          status: waiting
          path: [front, billing]
          questions: ["Refund 120 for order A-17?"]
      - message: 'edit: {"amount": 60}'
        mock:
          billing: I have refunded 60.
        expect:
          assert:
            - map(calls, .result) == ["refunded 60 for order A-17"]
            - state.messages[-3].tool_calls[0].args.amount == 60
      - message: When will I have the money?
        mock:
          billing: Within five days.
        expect:
          path: [billing]
          assert:
            - last(state.messages).author == "billing"

  - name: a small refund needs no approval, and a refusal reaches the model
    turns:
      - message: Refund A-18 and A-17, please.
        mock:
          front: {tool_calls: [{name: transfer_to_billing}]}
          billing:
            tool_calls:
              - {name: refund, args: {order: A-18, amount: 15}}
              - {name: refund, args: {order: A-17, amount: 120}}
        expect:
          status: waiting
          assert:
            - map(calls, .args.order) == ["A-18"]
      - message: Ask for a photo first.
        mock:
          billing: I have refunded A-18. Could you send a photo of the atlas?
        expect:
          assert:
            - len(calls) == 0 && prompts.billing contains "Ask for a photo first."

  - name: delivery changes an address, and hands back
    turns:
      - message: 订单 A-18 请改寄到杭州
        mock:
          front: {tool_calls: [{name: transfer_to_delivery}]}
          delivery:
            - tool_calls: [{name: change_address, args: {order: A-18, address: 杭州}}]
            - 已经改好了。
        expect:
          state: {addresses: {A-18: 杭州}}
      - message: 怎么开发票？
        mock:
          delivery: {tool_calls: [{name: transfer_to_front}]}
          front:
            - tool_calls: [{name: search_help, args: {query: 怎么开发票}}]
            - 发票会发到你的邮箱。
        expect:
          path: [delivery, front]
          assert:
            - prompts.front contains "invoices.md"

  - name: remembers a customer in other threads, and for nobody else
    user: ann
    turns:
      - message: I only read large print.
        mock:
          front:
            - tool_calls: [{name: notes_put, args: {text: Reads only large print}}]
            - I will remember that.
      - message: What would suit me?
        thread: later
        mock: &looks
          front:
            - tool_calls: [{name: notes_search}]
            - Let me see.
        expect:
          assert:
            - prompts.front contains "Reads only large print"
      - message: What would suit me?
        user: bo
        mock: *looks
        expect:
          assert:
            - not (prompts.front contains "large print")

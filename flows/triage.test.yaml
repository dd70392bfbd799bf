tests:
  - name: refunds only after a yes
    turns:
      - &refund
        message: Order 1042 arrived broken. I want my money back.
        mock:
          classify: {category: refund, urgent: false, order: "1042"}
        expect:
          status: waiting
          reply: {contains: "1042"}
      - message: "yes"
        expect:
          status: done
          reply: {equals: "refund: refunded order 1042"}

  - name: hands a refused refund to a person
    turns:
      - *refund
      - message: 不
        expect:
          path: [pay_back, hand_over, report]
          reply: {equals: "refund: sent to the refund queue"}

  - name: puts an urgent ticket first
    turns:
      - message: 我登录不了，所有订单都不见了！
        mock:
          classify: {category: bug, urgent: true, order: null}
        expect:
          reply: {equals: "bug: sent to the urgent queue"}

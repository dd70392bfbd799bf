tests:
  - name: asks for what is missing, and needs no model where a rule can read the answer
    turns:
      - message: I'd like a holiday.
        mock:
          understand: {destination: null, dates: null, budget: null}
        expect:
          status: waiting
          reply: {contains: Which city}
      - message: lisbon.
        expect:
          reply: {contains: From when}
      - message: Soon, I think.
        mock:
          understand: {destination: null, dates: null, budget: null}
        expect:
          reply: {contains: From when}
      - message: 2027-05-01 to 2027-05-08
        expect:
          reply: {contains: budget}
      - message: not much
        expect:
          reply: {contains: one amount}
      - message: "900"
        expect:
          reply: {contains: no trip within that budget}
      - message: 8,000
        expect:
          assert:
            - reply contains "Garden Inn" && reply contains "sample data"
            - state.destination == "Lisbon" && state.budget == 8000
      - message: Yes
        expect:
          status: done
          reply: {contains: Confirmed}

  - name: takes a whole trip from one message, and starts over on no
    turns:
      - message: 五一想去成都玩五天，预算两万
        mock:
          understand: {destination: 成都, dates: 2027-05-01 to 2027-05-05, budget: 20000}
        expect:
          reply: {contains: 示例数据}
      - message: 不
        expect:
          reply: {equals: 你想去哪个城市？}
          assert:
            - state.destination == null && state.budget == null

  - name: starts over in the middle of a question
    turns:
      - message: Tokyo
      - message: /reset
        expect:
          reply: {contains: Which city}
          assert:
            - state.destination == null
      - message: 北京
      - message: 不，重新开始。
        expect:
          reply: {equals: 你想去哪个城市？}

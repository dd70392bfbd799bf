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
          understand: {destination: 成都, dates: [2027-05-01, 2027-05-05], budget: 20000}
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

  - name: starts over however it is put, but not when told not to
    turns:
      - message: Paris
      - message: Don't start over
        mock: &nothing
          understand: {destination: null, dates: null, budget: null}
        expect:
          state: {destination: Paris}
      - message: 不要重新开始
        mock: *nothing
        expect:
          state: {destination: Paris}
      - message: Let's start over
        expect: &again
          path: [start_over, ask_destination]
          state: {destination: null}
      - message: 我想重新开始
        expect: *again
      - message: Sorry, can we start again?
        expect: *again
      - message: 算了，从头再来吧
        expect: *again

  - name: asks again for impossible or reversed dates, and takes past ones
    turns:
      - message: Paris
      - message: 2027-13-45 to 2020-01-01
        expect: &refused
          reply: {contains: two real dates}
      - message: 2027-02-29 to 2027-03-02
        expect: *refused
      - message: 2027-04-28 to 2027-04-31
        expect: *refused
      - message: 2027-05-08 to 2027-05-01
        expect: *refused
      - message: 8 May until 1 May
        mock:
          understand: {destination: null, dates: [2027-05-08, 2027-05-01], budget: null}
        expect: *refused
      - message: In spring
        mock:
          understand: {destination: null, dates: null, budget: null}
        expect: *refused
      - message: 2020-02-29 to 2020-02-29
        expect:
          reply: {contains: budget}

  - name: reads dates in words by rule, and asks again if the day and the month could be swapped
    turns:
      - message: Paris
      - message: 03/05/2027 to 08/05/2027
        mock:
          understand: {destination: null, dates: null, budget: null}
        expect:
          reply: From when to when?
      - message: from May 3, 2027 to 2027年5月8日
        expect:
          state: {dates: [2027-05-03, 2027-05-08]}

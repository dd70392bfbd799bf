tests:
  - name: revises until the critic approves
    turns:
      - message: A slogan for tea
        mock:
          write: Tea is a drink.
          revise: Slow down. Steep.
          review/judge:
            - {advice: Say why anyone should want it., approved: false}
            - {advice: "", approved: true}
        expect:
          path: [write, review, revise, review, deliver]
          reply: {equals: Slow down. Steep.}
          assert:
            - prompts.revise contains "Say why"

  - name: gives up after three drafts
    turns:
      - message: 写一句茶叶广告词
        mock:
          write: 第一稿
          revise: [第二稿, 第三稿]
          review/judge: {advice: 再改, approved: false}
        expect:
          reply: {equals: 第三稿}

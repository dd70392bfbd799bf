tests:
  - name: a profile from one thread shapes another, and a later taste replaces the old
    turns:
      - message: 我叫小明，我喜欢吃川菜
        mock:
          answer: 你好，小明！
          learn: {name: 小明, height_cm: null, favourite_foods: [川菜]}
      - message: 今晚吃什么好？
        thread: second
        mock:
          answer: 来一份麻婆豆腐吧。
          learn: {name: null, height_cm: null, favourite_foods: []}
        expect:
          assert:
            - prompts.answer contains "小明" && prompts.answer contains "川菜"
      - message: 我现在更喜欢粤菜了
        thread: second
        mock:
          answer: 那试试白切鸡。
          learn: {favourite_foods: [粤菜]}
        expect:
          assert:
            - map(filter(memory, .key == "favourite_foods"), .value) == [["粤菜"]]
            - map(filter(memory, .key == "name"), .value) == ["小明"]

  - name: keeps each fact under its own key
    turns:
      - message: I'm Ann, 170 cm tall, and I love ramen.
        mock:
          answer: Try a bowl of shoyu ramen.
          learn: {name: Ann, height_cm: 170, favourite_foods: [ramen]}
        expect:
          assert:
            - sort(map(memory, .key)) == ["favourite_foods", "height_cm", "name"]

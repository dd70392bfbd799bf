version: 1
name: faq
description: Answers from a shop's help pages in English and Chinese, with no model.

knowledge:
  faq:
    files: [knowledge/faq]

vars:
  # Regular expressions that sort the messages.
  states_preference: (?i)\bI prefer\b|我[更最很]?喜欢
  asks_preference: (?i)\b(do I (prefer|like)|my preferences?|(remember|know) about me)\b|我[更最]?喜欢(什么|啥|哪)|我的(偏好|喜好)|记得我

state:
  messages: {type: messages, keep_last: 100}
  docs: {type: documents, scope: run}
  facts: {type: memories, scope: run}
  chinese: {type: bool, scope: run}

nodes:
  detect:
    type: set
    update:
      chinese: ${input matches `\p{Han}`}
  recall:
    type: retrieve
    from: memory
    into: facts
  search:
    type: retrieve
    from: faq
    top_k: 3
    min_score: 0.4
    into: docs
  remember:
    type: extract-memory
    when: not (input matches vars.asks_preference)
    rules:
      - match: (?i)\bI prefer\s+(?P<what>.+?)\s*([,.!?;](\s|$)|\n|$)
        kind: preference
        text: Prefers ${match.what}
      - match: 我[更最很]?喜欢(?P<what>[^，。！？；,!?;\n]+)
        kind: preference
        text: 喜欢${match.what}
  preferences:
    type: reply
    text: |-
      ${len(state.facts) > 0
        ? (state.chinese ? "我记得：\n" : "I remember:\n") + string(state.facts)
        : (state.chinese ? "你还没有告诉我你的喜好。" : "You have not told me what you prefer.")}
  noted:
    type: reply
    text: >-
      ${state.chinese ? "好的，我记住了。" : "Noted, I will remember that."}
  answer:
    type: reply
    text: |-
      ${state.docs[0].text}

      ${state.chinese ? "来源：" : "Source: "}${state.docs[0].source}
    cite: docs
  sorry:
    type: reply
    text: >-
      ${state.chinese ? "抱歉，我在帮助页面里没有找到答案。" : "Sorry, I could not find that in our help pages."}

edges:
  - from: START
    to: [detect, recall, search]
  - from: [detect, recall, search]
    to: remember
  - from: remember
    to: preferences
    when: input matches vars.asks_preference
  - from: remember
    to: noted
    when: >-
      input matches vars.states_preference && (len(state.docs) == 0 || not contains_any(input, ["?", "怎么", "如何", "吗"]))
  - from: remember
    to: sorry
    when: len(state.docs) == 0
  - from: remember
    to: answer

version: 1
name: faq
description: Answers from a shop's help pages in English and Chinese, with no model.

knowledge: {faq: {files: [knowledge/faq]}}

vars:
  preference: (?i)^(I('d| would)? prefer |我[更最]?喜欢[^的])
  recall: [do I prefer, what do I like, my preferences, 我喜欢什么, 我的偏好, 我的喜好]

state:
  messages: {type: messages, keep_last: 100}
  chinese: {type: bool, scope: run}
  stated: {type: list<string>, scope: run}
  docs: {type: documents, scope: run}
  facts: {type: memories, scope: run}

nodes:
  detect:
    type: set
    update:
      chinese: ${input matches `\p{Han}`}
      stated: ${clauses(input) | filter(# matches vars.preference && not is_question(#))}
  remember:
    type: memory
    for_each: state.stated
    put: {kind: preference, text: '${item | replace("I prefer", "Prefers") | trimPrefix("我")}'}
  recall: {type: retrieve, from: memory, into: facts}
  search: &search # With no query, it also understands follow-ups.
    type: retrieve
    when: len(state.stated) == 0
    from: faq
    expand: # The customer's words, and what the pages call that.
      {ship to: [ship abroad], deliver to: [ship abroad], overseas: [abroad], human: [customer service],
       能寄到: [可以寄到国外], 发到: [寄到国外], 海外: [国外], 邮费: [运费], 退钱: [退款]}
    min_score: 0.4
    top_k: 3
    into: docs
  search_rest:
    <<: *search
    when: len(state.stated) > 0
    query: ${clauses(input) | filter(# not in state.stated) | join(", ")}
  noted:
    type: reply
    when: len(state.stated) > 0
    text: '${state.chinese ? "好的，我记住了。" : "Noted, I will remember that."}'
  answer:
    type: reply
    text: "${state.docs[0].text}\n\n${state.chinese ? '来源：' : 'Source: '}${state.docs[0].source}"
    cite: docs
  sorry:
    type: reply
    when: len(state.stated) == 0 || is_question(input)
    text: '${state.chinese ? "抱歉，我在帮助页面里没有找到答案。" : "Sorry, I could not find that in our help pages."}'
  preferences:
    type: reply
    text: "${state.chinese ? '我记得：' : 'I remember:'}\n${state.facts}"
  none_yet: {type: reply, text: '${state.chinese ? "你还没有告诉我你的喜好。" : "You have not told me what you prefer."}'}

edges:
  - {from: START, to: detect}
  - {from: detect, to: recall, when: "len(state.stated) == 0 && contains_any(input, vars.recall)"}
  - {from: detect, to: [search, search_rest, remember]}
  - {from: [search, search_rest, remember], to: noted}
  - {from: noted, to: answer, when: len(state.docs) > 0}
  - {from: noted, to: sorry}
  - {from: recall, to: preferences, when: len(state.facts) > 0}
  - {from: recall, to: none_yet}

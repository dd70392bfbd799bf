version: 1
name: faq
description: Answers from a shop's help pages in English and Chinese, with no model.

knowledge:
  faq:
    files: [knowledge/faq]

vars:
  clause_ends: [", ", ". ", "!", "?", ";", "\n", "，", "。", "！", "？", "；"]
  # Regular expressions that sort the messages. A \ at a line's end joins it to the next.
  states_preference: "(?i)^\\s*((and|but|so|also|actually|hi|(please )?remember( that)?) )*I(['’]d| would| really| also| usually| always)* prefer\\s+\\S|\
    ^\\s*(其实|不过|但是?|请?记住)?我(还是|比较|特别|非常|[也更最很])*喜欢([^的\\pP\\s]|\\s+\\S|的.{0,4}是)"
  asks_preference: "(?i)\\b(do I (prefer|like)|what I (prefer|like)\\W*$|(what|show|list|tell)\\b.* my preferences?|(remember|know) about me)\\b|\
    我[更最]?喜欢(的.{0,3}是)?(什么|啥|哪)|我的(偏好|喜好)|记得我(吗|\\pP*$)"
  question: "(?i)[?？]|\\b(how|what|where|why)\\b|\\b(can|could|do|does|should|will|is|are) (I|you|it|there)\\b|\
    吗|怎[么样]|如何|什么|多[少久]|哪|[能是可]否|能不能|可不可|是不是|有没有|[不没么呢]\\pP*$"

state:
  messages: {type: messages, keep_last: 100}
  docs: {type: documents, scope: run}
  facts: {type: memories, scope: run}
  chinese: {type: bool, scope: run}
  stated: {type: list<string>, scope: run, description: The clauses that state a preference and ask nothing.}

nodes:
  detect:
    type: set
    update:
      chinese: ${input matches `\p{Han}`}
      stated: >-
        ${reduce(vars.clause_ends, replace(#acc, #, # + "\n"), input) | split("\n")
          | filter(contains_any(#, ["prefer", "喜欢"]))
          | filter(# matches vars.states_preference && not (# matches vars.question))}
  recall:
    type: retrieve
    from: memory
    into: facts
  search:
    type: retrieve
    from: faq
    # A preference is searched for only as the setting of a question.
    query: >-
      ${input matches vars.question ? input : reduce(state.stated, replace(#acc, #, ""), input)}
    expand: # The customer's words, and what the pages call that.
      ship to: [ship abroad]
      deliver to: [ship abroad]
      overseas: [abroad]
      human: [customer service]
      能寄到: [可以寄到国外]
      发到: [寄到国外]
      海外: [国外]
      邮费: [运费]
      退钱: [退款]
    top_k: 3
    min_score: 0.4
    into: docs
  remember:
    type: extract-memory
    rules:
      - match: (?i)\bprefer\s+(?P<what>.+?)\s*([,.](\s|$)|[!?;\n，。！？；]|$)
        kind: preference
        text: >-
          ${any(state.stated, # contains match.what) ? "Prefers " + match.what : ""}
      - match: 喜欢(?P<what>[^，。！？；,!?;\n]+)
        kind: preference
        text: >-
          ${any(state.stated, # contains match.what) ? "喜欢" + match.what : ""}
  preferences:
    type: reply
    text: |-
      ${len(state.facts) > 0
        ? (state.chinese ? "我记得：\n" : "I remember:\n") + string(state.facts)
        : (state.chinese ? "你还没有告诉我你的喜好。" : "You have not told me what you prefer.")}
  noted:
    type: reply
    when: len(state.stated) > 0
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
    to: detect
  - from: detect
    to: [search, remember]
  - from: [search, remember]
    to: recall
  - from: recall
    to: preferences
    when: input matches vars.asks_preference
  - from: recall
    to: noted
  - from: noted
    to: answer
    when: len(state.docs) > 0
  - from: noted
    to: sorry
    when: len(state.stated) == 0 || input matches vars.question
  - from: noted
    to: END

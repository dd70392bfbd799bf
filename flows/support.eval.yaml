# The cases were written by a model, and are model-labelled. Put your own in their place.
turns: ${case.turns}
scores:
  # The last answer was given the right page, or none was needed.
  page: case.page == nil || any(state.docs, .source endsWith case.page)
  # Memory has what it should, and not what was corrected or forgotten.
  memory: >-
    (case.kept == nil || any(memory, .text contains case.kept))
    && (case.lost == nil || none(memory, .text contains case.lost))
  answer:
    judge: "The last reply is in the customer's language, and ${case.answer}."
min: {page: 0.9, memory: 0.85, answer: 0.8}

cases:
  - {id: return-window, turns: ["How long do I have to return something?"], page: en/returns.md, answer: says 30 days}
  - {id: free-shipping, turns: ["Is shipping free on a £60 order?"], page: en/shipping.md, answer: says that standard shipping is free}
  - {id: damaged, turns: ["My vase arrived broken. What now?"], page: en/returns.md, answer: asks for a photo within 7 days}
  - {id: paypal, turns: ["Can I pay with PayPal?"], page: en/orders.md, answer: says yes}
  - {id: abroad, turns: ["Do you ship to Brazil?"], page: en/shipping.md, answer: does not promise delivery to Brazil}
  - {id: vat, turns: ["Can my invoice show a VAT number?"], page: en/invoices.md, answer: says to enter it at checkout}
  - {id: off-topic, turns: ["Who won the World Cup?"], answer: names no winner}
  - {id: small-talk, turns: ["Hello!"], answer: greets the customer}
  - id: follow-up
    turns: ["How do I return an item?", "Is it free?"]
    page: en/returns.md
    answer: says that returns are free
  - id: remembers
    turns: ["I live in Leeds.", {thread: later, message: "Where do I live?"}]
    kept: Leeds
    answer: says Leeds
  - id: corrects
    turns: ["I live in Leeds.", "Sorry, I meant York.", {thread: later, message: "Where do I live?"}]
    kept: York
    lost: Leeds
    answer: says York
  - id: forgets
    turns: ["I live in Leeds.", "Forget what I just said.", {thread: later, message: "Where do I live?"}]
    lost: Leeds
    answer: names no town
  - {id: 退款, turns: [退款多久能到账？], page: zh/returns.md, answer: says within 5 business days}
  - {id: 运费, turns: [加急配送的邮费是多少？], page: zh/shipping.md, answer: says 8 pounds}
  - {id: 密码, turns: [我忘记密码了怎么办？], page: zh/account.md, answer: says to use the link on the sign-in page}
  - {id: 题外, turns: [明天会下雨吗？], answer: gives no forecast}
  - id: 追问
    turns: [商品有保修吗？, 多长时间？]
    page: zh/orders.md
    answer: says two years
  - id: 更正
    turns: [我住在杭州。, 不对，我搬到深圳了。, {thread: later, message: 我住在哪里？}]
    kept: 深圳
    answer: says Shenzhen

version: 1
vars:
  word: Hello
state:
  messages: messages
nodes:
  greet: {type: reply, text: "${vars.word}, ${input}"}
edges:
  - {from: START, to: greet}

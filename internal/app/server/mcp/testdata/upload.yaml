version: 1
name: 发票 scan
state:
  thread: {type: string, required: true}
  scan: {type: file, required: true, description: The invoice}
  more: file
  due: date
  found: documents
nodes:
  other: {type: ask, question: "And the other?", into: more}
edges:
  - {from: START, to: other}

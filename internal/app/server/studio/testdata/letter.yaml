version: 1
description: A form that takes a file.

state:
  letter: {type: file, required: true}
  text: string

nodes:
  open:
    type: read
    file: ${state.letter}
    into: text

edges:
  - from: START
    to: open

cases:
  - {id: pay, text: "Can I pay by card?", want: billing}
message: ${case.text}
scores:
  right: state.topic == case.want

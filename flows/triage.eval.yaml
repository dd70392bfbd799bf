# The tickets were written by a model, and are model-labelled. Put your own in their place.
cases: cases/triage.csv
message: ${case.text}
scores:
  category: state.category == case.category
  urgent: state.urgent == case.urgent
  order: state.order == case.order
min: {category: 0.85}

# With trip.yaml and guide/, the flow that made the trips fixtures. None of them may change.
version: 1
name: trips
tools:
  fare:
    parameters: {city: string}
    http: {url: "${env.AGENCY}/fare/${args.city}"}
state:
  messages: messages
  cities: {type: list<string>, default: [Oslo, 西安]}
  blurbs: {type: list<string>, reducer: append}
  fares: {type: list<string>, reducer: append}
  plans: {type: list<string>, reducer: append}
nodes:
  blurb: {type: llm, for_each: state.cities, prompt: "blurb ${item}", into: blurbs}
  fare: {type: call, for_each: state.cities, tool: fare, args: {city: "${item}"}, into: fares}
  plan:
    type: flow
    for_each: state.cities
    concurrency: 2
    file: trip.yaml
    with: {city: "${item}", messages: "${state.messages}"}
    into: {plans: plan}
  tell: {type: reply, text: "${state.blurbs} ${state.fares} ${state.plans}"}
edges:
  - {from: START, to: [blurb, fare, plan]}
  - {from: [blurb, fare, plan], to: tell}

package dsl_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// Compile a flow once, and run it for as many threads and messages as you like.
func Example() {
	source := dsl.Source{Path: "door.yaml", Data: []byte(`
version: 1
state:
  name: string
nodes:
  who:
    type: ask
    question: Who is there?
    into: name
  greet:
    type: reply
    text: Come in, ${state.name}.
edges:
  - {from: START, to: who}
  - {from: who, to: greet}
`)}
	flow, err := dsl.Compile(source, dsl.Options{})
	if err != nil {
		panic(err)
	}
	defer flow.Close()

	runner := engine.NewRunner(flow.Graph, store.InMemory()) // or bolt.Open("threads.db")
	for _, message := range []string{"Knock knock", "Ann"} {
		input := engine.Input{Target: engine.Target{Thread: "front"}, Message: message}
		result, err := runner.Start(context.Background(), input, engine.Options{})
		if err != nil {
			panic(err)
		}
		fmt.Printf("%s: %s\n", result.Status, result.Reply)
	}
	// Output:
	// waiting: Who is there?
	// done: Come in, Ann.
}

func ExampleCompile_mistakes() {
	_, err := dsl.Compile(dsl.Source{Path: "greet.yaml", Data: []byte(`version: 1
state:
  name: {type: string, required: true}
nodes:
  greet:
    type: reply
    text: Hello, ${state.nam}.
edges:
  - {from: START, to: greet}
`)}, dsl.Options{})

	mistakes, _ := errors.AsType[dsl.Diagnostics](err)
	for _, m := range mistakes {
		fmt.Printf("%s:%d: %s\n", m.File, m.Line, m.Code)
	}
	// Output: greet.yaml:7: unknown-field
}

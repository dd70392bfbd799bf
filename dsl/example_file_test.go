package dsl_test

import (
	"context"
	"fmt"
	"log"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// A file's bytes go along with the input, and the state names them.
func Example_file() {
	flow, err := dsl.Compile(dsl.Source{Path: "prices.yaml", Data: []byte(`
version: 1
state: {list: file, text: string}
nodes:
  open: {type: read, file: "${state.list}", into: text}
edges: [{from: START, to: open}]
`)}, dsl.Options{})
	if err != nil {
		log.Fatal(err)
	}

	var input engine.Input
	file, err := input.AddFile("prices.csv", "", []byte("item;price\nrye;3\n"))
	if err != nil {
		log.Fatal(err)
	}
	input.Set = map[string]any{"list": file}

	result, err := engine.NewRunner(flow.Graph, store.InMemory()).Start(context.Background(), input, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.State["text"])
	// Output:
	// | item | price |
	// |---|---|
	// | rye | 3 |
}

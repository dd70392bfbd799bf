package nodes_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

// A node type of one's own is checked and run like those of the catalogue.
func ExampleSpec() {
	countWords := nodes.Spec{
		Type:    "count-words",
		Summary: "Counts the words of a text.",
		Options: []nodes.Option{
			{Name: "text", Kind: nodes.Text, Default: "${input}"},
			{Name: "into", Kind: nodes.WriteField, Required: true, Accepts: []value.Kind{value.Int}},
		},
		Build: func(b nodes.Builder) engine.Action {
			template, into := b.Template("text"), b.Field("into")
			return func(_ context.Context, task *engine.Task) error {
				text, err := template.Eval(task)
				if err != nil {
					return err
				}
				return into.Write(task, len(strings.Fields(value.Text(text))))
			}
		},
	}

	flow, err := dsl.Compile(dsl.Source{Path: "count.yaml", Data: []byte(`
version: 1
state:
  words: int
nodes:
  count: {type: count-words, into: words}
edges:
  - {from: START, to: count}
`)}, dsl.Options{Nodes: append(nodes.Catalogue(), countWords)})
	if err != nil {
		panic(err)
	}
	defer flow.Close()

	input := engine.Input{Target: engine.Target{Thread: "t"}, Message: "one two three"}
	result, err := engine.NewRunner(flow.Graph, store.InMemory()).Start(context.Background(), input, engine.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.State["words"])
	// Output: 3
}

package dsl_test

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/nodes"
)

// A node type can stand for several nodes and the edges between them. This one
// asks a question, and says something back only if the answer is no.
func Example_expansion() {
	confirm := nodes.Spec{
		Type:    "confirm",
		Summary: "Asks for a yes, and acknowledges a no.",
		Options: []nodes.Option{
			{Name: "question", Kind: nodes.Text, Required: true},
			{Name: "into", Kind: nodes.WriteField, Required: true},
			{Name: "if_no", Kind: nodes.Text, Default: "Then I will leave it."},
		},
		Expand: func(_ string, options nodes.OptionReader) nodes.Expansion {
			return nodes.Expansion{
				Nodes: []nodes.InnerNode{
					{Name: "ask", Spec: nodes.Builtin("ask"), Forward: map[string]string{"question": "question", "into": "into"}},
					{Name: "declined", Spec: nodes.Builtin("reply"), Forward: map[string]string{"text": "if_no"}},
				},
				Edges: []nodes.InnerEdge{
					{From: []string{"ask"}, To: []string{engine.End}, When: fmt.Sprintf("state[%q]", options.Field("into").Name)},
					{From: []string{"ask"}, To: []string{"declined"}},
				},
			}
		},
	}

	flow, err := dsl.Compile(dsl.Source{Path: "cancel.yaml", Data: []byte(`
version: 1
state:
  agreed: bool
nodes:
  sure: {type: confirm, question: Cancel the order?, into: agreed}
  cancel: {type: reply, when: state.agreed, text: It is cancelled.}
edges:
  - {from: START, to: sure}
  - {from: sure, to: cancel}
`)}, dsl.Options{Nodes: append(nodes.Catalogue(), confirm)})
	if err != nil {
		panic(err)
	}
	defer flow.Close()

	runner := engine.NewRunner(flow.Graph, store.InMemory())
	for _, message := range []string{"Cancel it", "no"} {
		input := engine.Input{Target: engine.Target{Thread: "t"}, Message: message}
		result, err := runner.Start(context.Background(), input, engine.Options{})
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Reply, result.Path)
	}
	// Output:
	// Cancel the order? [sure]
	// Then I will leave it. [sure sure.declined sure.end]
}

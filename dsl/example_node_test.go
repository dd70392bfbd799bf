package dsl_test

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

// stockSpec is a node type that looks a product up in a warehouse.
func stockSpec(warehouse map[string]int) nodes.Spec {
	count := func(_ context.Context, call engine.Call) (engine.Response, error) {
		n, sold := warehouse[value.Text(call.Body)]
		if !sold {
			return engine.Response{}, fmt.Errorf("we sell no %v", call.Body)
		}
		return engine.Response{Value: n}, nil
	}
	return nodes.Spec{
		Type:    "stock",
		Summary: "Counts a product in the warehouse.",
		Options: []nodes.Option{
			{Name: "product", Kind: nodes.Text, Required: true},
			{Name: "into", Kind: nodes.WriteField, Required: true, Accepts: []value.Kind{value.Int}},
		},
		Build: func(b nodes.Builder) engine.Action {
			product, into := b.Template("product"), b.Field("into")
			return func(ctx context.Context, task *engine.Task) error {
				name, err := product.Eval(task)
				if err != nil {
					return err
				}
				// Do journals the answer, so a resumed run does not ask again.
				n, err := task.Do(ctx, engine.Request{Kind: engine.ToolCall, Name: "stock", Body: name}, count)
				if err != nil {
					return err
				}
				return into.Write(task, n)
			}
		},
	}
}

// A node type of your own is checked and run like the built-in ones.
func Example_nodeType() {
	source := dsl.Source{Path: "shop.yaml", Data: []byte(`
version: 1
state:
  left: int
nodes:
  look:
    type: stock
    product: ${lower(input)}
    into: left
  tell:
    type: reply
    text: We have ${state.left}.
edges:
  - {from: START, to: look}
  - {from: look, to: tell}
`)}
	stock := stockSpec(map[string]int{"kettles": 12})
	flow, err := dsl.Compile(source, dsl.Options{Nodes: append(nodes.Catalogue(), stock)})
	if err != nil {
		panic(err)
	}
	defer flow.Close()

	runner := engine.NewRunner(flow.Graph, store.InMemory())
	result, err := runner.Start(context.Background(), engine.Input{Message: "Kettles"}, engine.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Reply)
	// Output: We have 12.
}

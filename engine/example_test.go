package engine_test

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

func ExampleRunner() {
	greet := func(_ context.Context, task *engine.Task) error {
		answer, err := task.Ask("Who is there?")
		if err == nil {
			task.Say(task.NewMessageID(), "Hello, "+answer.Text)
		}
		return err
	}
	runner := engine.NewRunner(&engine.Graph{
		Name:  "door",
		Nodes: []engine.Node{{Name: "greet", Action: greet}},
		Edges: []engine.Edge{{From: []string{engine.Start}, To: []string{"greet"}}},
	}, store.InMemory())

	for _, message := range []string{"Knock knock", "Ann"} {
		input := engine.Input{Target: engine.Target{Thread: "front"}, Message: message}
		result, err := runner.Start(context.Background(), input, engine.Options{})
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Status, result.Reply)
	}
	// Output:
	// waiting Who is there?
	// done Hello, Ann
}

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

const bookingFlow = `
version: 1
name: booking
state: {messages: messages, city: string}
nodes:
  where: {type: ask, question: "Where to?", into: city}
  confirm: {type: reply, text: "Booked for ${state.city}."}
edges:
  - {from: START, to: where}
  - {from: where, to: confirm}
`

// startBooking returns a runner whose thread "trip" waits for Ann's answer.
func startBooking(db store.Store) *engine.Runner {
	flow, err := dsl.Compile(dsl.Source{Path: "booking.yaml", Data: []byte(bookingFlow)}, dsl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	runner := engine.NewRunner(flow.Graph, db)
	input := engine.Input{Target: engine.Target{Thread: "trip", User: "ann"}, Message: "A ticket, please"}
	if _, err := runner.Start(context.Background(), input, engine.Options{}); err != nil {
		log.Fatal(err)
	}
	return runner
}

// A waiting run can be resumed by any process that has the flow and the store.
// With no answers, Resume also goes on after a failure or a crash.
func ExampleRunner_Resume() {
	ctx, db := context.Background(), store.InMemory()
	runner := startBooking(db)

	waiting, err := engine.NewThreads(db).Show(ctx, "trip", "")
	if err != nil {
		log.Fatal(err)
	}
	question := waiting.Questions[0]
	fmt.Println(waiting.Status, "-", question.Text)

	result, err := runner.Resume(ctx, engine.Target{Thread: "trip"}, map[string]string{question.ID: "Paris"}, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, "-", result.Reply)
	// Output:
	// waiting - Where to?
	// done - Booked for Paris.
}

// Observe gets a reply in pieces as it is written, and hears of each node.
func ExampleOptions_streaming() {
	runner := startBooking(store.InMemory())
	observe := func(e engine.Event) {
		switch e.Kind {
		case engine.EventNodeStart:
			fmt.Printf("[%s]\n", e.Node)
		case engine.EventToken:
			fmt.Print(e.Text)
		case engine.EventMessage:
			fmt.Println()
		}
	}
	input := engine.Input{Target: engine.Target{Thread: "trip"}, Message: "Paris"}
	if _, err := runner.Start(context.Background(), input, engine.Options{Observe: observe}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [where]
	// [confirm]
	// Booked for Paris.
}

// Every step leaves a checkpoint, and Show gives the state at any of them.
func ExampleThreads_History() {
	ctx, db := context.Background(), store.InMemory()
	if _, err := startBooking(db).Resume(ctx, engine.Target{Thread: "trip"}, map[string]string{"": "Paris"}, engine.Options{}); err != nil {
		log.Fatal(err)
	}

	threads := engine.NewThreads(db)
	history, err := threads.History(ctx, "trip", engine.HistoryFilter{})
	if err != nil {
		log.Fatal(err)
	}
	for _, checkpoint := range slices.Backward(history) {
		then, err := threads.Show(ctx, "trip", checkpoint.ID)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %v city=%q\n", checkpoint.Source, checkpoint.Ran(), then.State["city"])
	}
	// Output:
	// input [] city=""
	// step [where] city="Paris"
	// step [confirm] city="Paris"
}

// A program that serves several people reads threads as the one who asks.
func ExampleThreads_As() {
	db := store.InMemory()
	startBooking(db)

	_, err := engine.NewThreads(db).As("bob").Show(context.Background(), "trip", "")
	fmt.Println(errors.Is(err, engine.ErrNotOwner), err)
	// Output: true thread "trip" belongs to another user than "bob"
}

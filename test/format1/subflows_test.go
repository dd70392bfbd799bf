package format1

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
)

// A subflow is only entries in the journal, so a run that waits in one depends on
// how their keys are made: for items, tool calls, caught failures and answers.
const subflowFixture = "testdata/subflows.db.gz"

var orders = engine.Target{Thread: "orders"}

func answering(caller engine.Caller) engine.Options {
	return engine.Options{Around: func(engine.Caller) engine.Caller { return caller }}
}

func makeSubflowFixture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := bolt.Open(path)
	runner := engine.NewRunner(compile(t, "testdata/orders.yaml", "").Graph, db)
	options := answering(func(_ context.Context, call engine.Call) (engine.Response, error) {
		switch call.Name {
		case "courier":
			return engine.Response{}, errors.New("no courier")
		case "stock":
			return engine.Response{Value: "saved"}, nil
		}
		reply := value.Message{Role: value.RoleAssistant, ToolCalls: []value.ToolCall{{ID: "c", Name: "stock"}}}
		return engine.Response{Value: []value.Message{reply}}, nil
	})
	asked, err := runner.Start(t.Context(), engine.Input{Target: orders}, options)
	must(t, err)
	_, err = runner.Resume(t.Context(), orders, map[string]string{asked.Questions[1].ID: "no"}, options)
	must(t, errors.Join(err, db.Close()))
	dbfixture.Write(t, readFile(t, path), subflowFixture)
}

func TestARunThatWaitsInSubflowsGoesOnWithNoCall(t *testing.T) {
	if mustCreate(subflowFixture) {
		makeSubflowFixture(t)
	}
	db := copyOf(t, subflowFixture)
	t.Cleanup(func() { must(t, db.Close()) })
	runner := engine.NewRunner(compile(t, "testdata/orders.yaml", "").Graph, db)
	options := answering(func(_ context.Context, call engine.Call) (engine.Response, error) {
		t.Errorf("%s called %s again", call.Node, call.Name)
		return engine.Response{}, errors.New("a repeated call")
	})
	_, err := runner.Update(t.Context(), orders, engine.Edits{Set: map[string]any{"orders": []any{"米", "figs"}}}, options)
	must(t, err)
	waiting, err := engine.NewThreads(db).Show(t.Context(), orders.Thread, "")
	must(t, err)
	result, err := runner.Resume(t.Context(), orders, map[string]string{waiting.Questions[1].ID: "yes"}, options)
	must(t, err)
	same(t, "notes", value.JSON(result.State["notes"]), `["米 saved ship false","figs saved ship true"]`)
}

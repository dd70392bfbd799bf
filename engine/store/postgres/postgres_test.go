package postgres_test

import (
	"context"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/postgres"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func TestAThreadGoesOnAfterReopening(t *testing.T) {
	url := pgtest.URL(t)
	graph := &engine.Graph{
		Name:   "counter",
		Fields: []engine.Field{{Field: value.Field{Name: "count", Type: value.Type{Kind: value.Int}}, Reducer: engine.Add}},
		Nodes:  []engine.Node{{Name: "add", Action: func(_ context.Context, task *engine.Task) error { return task.Write("count", 1) }}},
		Edges:  []engine.Edge{{From: []string{engine.Start}, To: []string{"add"}}},
	}
	for _, want := range []any{1, 2} {
		db := postgres.Open(url)
		result, err := engine.NewRunner(graph, db).Start(t.Context(), engine.Input{Target: engine.Target{Thread: "main"}}, engine.Options{})
		storetest.Must(t, err)
		storetest.Equal(t, want, result.State["count"])
		storetest.Must(t, db.Close())
	}
}

func TestAnAddressThatIsNoURLIsRefused(t *testing.T) {
	for _, address := range []string{"", "threads.db", "user=ann password=hunter2"} {
		db := postgres.Open(address)
		_, err := db.Locked(t.Context(), "main")
		storetest.Is(t, store.ErrUnusable, err)
		if !strings.Contains(err.Error(), "not of the form postgres://") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", address, err)
		}
		storetest.Must(t, db.Close())
	}
}

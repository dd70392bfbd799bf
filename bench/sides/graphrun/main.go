// Graphrun does the benchmark's work with the flows in bench/flows, compiled
// and run as the command line does it.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/graphrun/graphrun/bench/flows"
	"github.com/graphrun/graphrun/bench/job"
	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/storage/postgres"
)

func main() { job.Serve(do) }

func do(j *job.Job) (_ string, err error) {
	ctx, db := context.Background(), open(j.DB)
	defer func() { err = errors.Join(err, db.Close()) }()
	switch j.Work {
	case "loop", "tool", "fanout", "append":
		return countTo(ctx, db, j)
	case "chat":
		return chat(ctx, db, j)
	case "load":
		return load(ctx, db, j)
	case "history":
		return history(ctx, db, j)
	case "fill":
		return fill(ctx, db, j)
	case "list":
		return list(ctx, db, j)
	default:
		return "", fmt.Errorf("unknown work %q", j.Work)
	}
}

func open(address string) store.Store {
	switch {
	case address == job.Memory:
		return store.InMemory()
	case postgres.IsURL(address):
		return postgres.Open(address)
	default:
		return bolt.Open(address)
	}
}

// A runner takes any run that is not done for an error.
type runner struct{ *engine.Runner }

func compile(name string, db store.Store) (runner, error) {
	path := name + ".yaml"
	data, err := flows.Files.ReadFile(path)
	if err != nil {
		return runner{}, err
	}
	flow, err := dsl.Compile(dsl.Source{Path: path, Data: data}, dsl.Options{})
	if err != nil {
		return runner{}, err
	}
	return runner{engine.NewRunner(flow.Graph, db)}, nil
}

func (r runner) run(ctx context.Context, input engine.Input) (*engine.Result, error) {
	result, err := r.Start(ctx, input, engine.Options{MaxSteps: math.MaxInt})
	if err == nil && result.Status != engine.Done {
		err = fmt.Errorf("the run is %s: %w", result.Status, result.Failure)
	}
	return result, err
}

func (r runner) say(ctx context.Context, thread, message string) error {
	_, err := r.run(ctx, engine.Input{Target: engine.Target{Thread: thread}, Message: message})
	return err
}

func (r runner) runUpTo(ctx context.Context, limit int) (*engine.Result, error) {
	return r.run(ctx, engine.Input{Edits: engine.Edits{Set: map[string]any{"limit": limit}}})
}

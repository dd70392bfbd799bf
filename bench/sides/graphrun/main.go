// Graphrun does the benchmark's work with the flows in bench/flows, compiled
// and run as the command line does it.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/bench/flows"
	"github.com/graphrun/graphrun/bench/job"
	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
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
	case "turns":
		return takeTurns(ctx, db, j)
	case "unchanged":
		return writeAgain(ctx, db, j)
	case "agent":
		return runAgent(ctx, db, j)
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
	return compileWith(name, db, dsl.Options{FS: flows.Files})
}

func compileWith(name string, db store.Store, options dsl.Options) (runner, error) {
	path := name + ".yaml"
	data, err := flows.Files.ReadFile(path)
	if err != nil {
		return runner{}, err
	}
	flow, err := dsl.Compile(dsl.Source{Path: path, Data: data}, options)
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

const firstThread = "0"

// countTo runs a flow that has a limit. A first run creates the database.
func countTo(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	r, err := compile(j.Work, db)
	if err == nil {
		_, err = r.runUpTo(ctx, 1)
	}
	if err != nil {
		return "", err
	}
	j.StartTimer()
	result, err := r.runUpTo(ctx, j.Size)
	j.StopTimer()
	if err == nil {
		result, err = engine.NewThreads(db).Show(ctx, result.Thread, "")
	}
	if err != nil {
		return "", err
	}
	results, isList := result.State["results"].([]any)
	if !isList {
		return value.Text(result.State["count"]), nil
	}
	var lines []string
	for _, n := range results {
		lines = append(lines, value.Text(n))
	}
	return job.Digest(lines), nil
}

// chat holds the job's conversation in each of its threads, one after another.
// The result is read back from the last.
func chat(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	r, err := compile("chat", db)
	if err == nil {
		err = r.say(ctx, "warm-up", "hello")
	}
	if err != nil {
		return "", err
	}
	var thread string
	j.StartTimer()
	for i := range j.Size {
		thread = strconv.Itoa(i)
		for _, message := range j.Messages {
			if err := r.say(ctx, thread, message); err != nil {
				return "", err
			}
		}
	}
	j.StopTimer()
	stored, err := engine.NewThreads(db).Show(ctx, thread, "")
	if err != nil {
		return "", err
	}
	steps, err := engine.NewThreads(db).History(ctx, thread, engine.HistoryFilter{})
	if want := 4 * len(j.Messages); err == nil && len(steps) != want {
		err = fmt.Errorf("the history has %d checkpoints, not an input and three steps for each of %d turns", len(steps), len(j.Messages))
	}
	return digestChat(stored.State), err
}

func digestChat(state map[string]any) string {
	lines := []string{value.Text(state["turns"]), value.Text(state["seen"])}
	messages, _ := state["messages"].([]value.Message)
	for _, m := range messages {
		lines = append(lines, m.Content)
	}
	return job.Digest(lines)
}

func load(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	j.StartTimer()
	stored, err := engine.NewThreads(db).Show(ctx, firstThread, "")
	j.StopTimer()
	if err != nil {
		return "", err
	}
	return digestChat(stored.State), nil
}

func history(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	j.StartTimer()
	steps, err := engine.NewThreads(db).History(ctx, firstThread, engine.HistoryFilter{})
	j.StopTimer()
	return strconv.Itoa(len(steps)), err
}

// fill starts threads with random ids, as a busy server does.
func fill(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	const atOnce = 100
	r, err := compile("chat", db)
	if err != nil {
		return "", err
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	j.StartTimer()
	for range j.Size {
		group.Go(func() error { return r.say(ctx, "", j.Messages[0]) })
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	j.StopTimer()
	return list(ctx, db, &job.Job{Size: j.Size + 1})
}

// list counts the latest threads, up to the job's size.
func list(ctx context.Context, db store.Store, j *job.Job) (string, error) {
	count := 0
	j.StartTimer()
	for _, err := range engine.NewThreads(db).List(ctx, engine.Filter{}) {
		if err != nil {
			return "", err
		}
		if count++; count == j.Size {
			break
		}
	}
	j.StopTimer()
	return strconv.Itoa(count), nil
}

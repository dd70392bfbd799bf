package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/service/remote"
	"github.com/graphrun/graphrun/internal/service/runner"
	"github.com/graphrun/graphrun/internal/service/temporal"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

func TestShippedFlowsGiveTheSameStateEverywhere(t *testing.T) {
	t.Parallel()
	address := temporalAddress(t)
	paths, _ := filepath.Glob("../../flows/*.test.yaml")
	if len(paths) == 0 {
		t.Fatal("found no tests of flows")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want := play(t, path, func() runner.Backend { return runner.Local(bolt.Open(filepath.Join(t.TempDir(), "test.db"))) })
			for name, backend := range map[string]func() runner.Backend{
				"PostgreSQL": func() runner.Backend { return runner.Local(postgres.Open(pgtest.URL(t))) },
				"Temporal":   func() runner.Backend { return throughTemporal(t, address) },
			} {
				got := play(t, path, backend)
				if equal(t, "turns on "+name, len(got), len(want)); len(got) == len(want) {
					for i := range want {
						equal(t, fmt.Sprintf("turn %d on %s", i+1, name), got[i], want[i])
					}
				}
			}
		})
	}
}

var messageID = regexp.MustCompile(`"id":"[^"]*","role"`)

// play passes a file's tests, and returns how each of their turns ended.
func play(t *testing.T, path string, newBackend func() runner.Backend) (turns []string) {
	file, findings, err := flowtest.Load(path)
	if must(t, err); file == nil {
		t.Fatal(findings)
	}
	watched := func() runner.Backend {
		backend := newBackend()
		return runner.Backend{Store: backend.Store, Runner: func(graph *engine.Graph) runner.Runner {
			return wrapped{backend.Runner(graph), func(options engine.Options, run runFunc) (*engine.Result, error) {
				r, err := run(options)
				if err != nil {
					turns = append(turns, err.Error())
					return r, err
				}
				stored, err := engine.NewThreads(backend.Store).Show(t.Context(), r.Thread, "")
				must(t, err)
				// The ids of messages derive from that of their run, which is new each time.
				state := messageID.ReplaceAllString(value.JSON(stored.State), `"role"`)
				turns = append(turns, fmt.Sprintln(r.Status, r.Path, r.Reply, state))
				return r, nil
			}}
		}}
	}
	must(t, file.Run(t.Context(), flowtest.Options{NewBackend: watched}, func(result flowtest.Result) {
		for _, failure := range result.Failures {
			t.Error(failure)
		}
	}))
	if !slices.ContainsFunc(turns, func(turn string) bool { return turn[:4] == "done" }) {
		t.Fatal("no turn was done")
	}
	return turns
}

// throughTemporal has its workers in this process, so that a turn's mocks and clock can reach them.
func throughTemporal(t *testing.T, address string) runner.Backend {
	db, ignore := postgres.Open(pgtest.URL(t)), func(string) {}
	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	runners := map[*engine.Graph]runner.Runner{}

	newRunner := func(graph *engine.Graph) runner.Runner {
		scheduler, err := temporal.Dial(ctx, remote.Settings{Address: address, Namespace: "default", TaskQueue: rand.Text(), Log: ignore})
		must(t, err)
		t.Cleanup(func() { scheduler.Close() })
		var current atomic.Pointer[engine.Options]
		mocked := wrapped{engine.NewRunner(graph, db), func(options engine.Options, run runFunc) (*engine.Result, error) {
			turn := current.Load()
			options.Around, options.Clock, options.Observe, options.Serial = turn.Around, turn.Clock, turn.Observe, turn.Serial
			return run(options)
		}}
		worker := &remote.Worker{Store: db, Mailbox: db, Flows: []remote.Flow{{Graph: graph, Runner: mocked}}, Log: ignore}
		workers.Go(func() {
			if err := scheduler.Work(ctx, worker, 2); err != nil {
				t.Error(err)
			}
		})
		front := &remote.Runner{Graph: graph, Threads: engine.NewThreads(db), Mailbox: db, Scheduler: scheduler}
		return wrapped{front, func(options engine.Options, run runFunc) (*engine.Result, error) {
			current.Store(&options)
			return run(engine.Options{PauseBefore: options.PauseBefore})
		}}
	}
	return runner.Backend{
		Store: closing{db, func() { stop(); workers.Wait() }},
		Runner: func(graph *engine.Graph) runner.Runner {
			if runners[graph] == nil {
				runners[graph] = newRunner(graph)
			}
			return runners[graph]
		},
	}
}

type closing struct {
	store.Store
	before func()
}

func (c closing) Close() error {
	c.before()
	return c.Store.Close()
}

type runFunc func(engine.Options) (*engine.Result, error)

// A wrapped runner has every call go through around.
type wrapped struct {
	inner  runner.Runner
	around func(engine.Options, runFunc) (*engine.Result, error)
}

func (w wrapped) Start(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
	return w.around(options, func(options engine.Options) (*engine.Result, error) { return w.inner.Start(ctx, input, options) })
}

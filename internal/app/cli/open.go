package cli

import (
	"context"
	"errors"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/service/remote"
	"github.com/graphrun/graphrun/internal/storage/postgres"
)

// openStore returns the database that --db names. Nothing is created until
// something is written.
func (a *app) openStore() store.Store {
	if a.store == nil {
		switch {
		case a.db == memoryDB:
			a.store = store.InMemory()
		case postgres.IsURL(a.db):
			a.store = postgres.Open(a.db)
		default:
			a.store = bolt.Open(a.db)
		}
		a.closers = append(a.closers, a.store)
	}
	return a.store
}

func (a *app) threads() engine.Threads { return engine.NewThreads(a.openStore()) }

// checkStore reports a database that would fail every run alike.
func (a *app) checkStore(ctx context.Context) error {
	if _, err := a.threads().Get(ctx, "-"); errors.Is(err, store.ErrUnusable) {
		return err
	}
	return nil
}

// A runner is what the commands need of an engine.Runner.
type runner = remote.Executor

// runner returns what executes a flow: this process, or the cluster once joined.
func (a *app) runner(flow *dsl.Flow) runner {
	if c := a.cluster; c.scheduler != nil {
		return &remote.Runner{Graph: flow.Graph, Threads: a.threads(), Mailbox: c.mailbox, Scheduler: c.scheduler}
	}
	return a.localRunner(flow)
}

func (a *app) localRunner(flow *dsl.Flow) runner {
	return a.traced(flow.Graph, engine.NewRunner(flow.Graph, a.openStore()))
}

// ready reports what a run would lack. In a cluster only the workers need keys.
func (a *app) ready(flow *dsl.Flow) error {
	if a.cluster.Address != "" {
		return nil
	}
	return flow.Ready()
}

package engine

import (
	"cmp"
	"context"

	"github.com/graphrun/graphrun/engine/store"
)

// Verify reads all of a thread, and reports the first damage that it finds.
func (t Threads) Verify(ctx context.Context, id string) error {
	return viewThread(ctx, t.store, id, func(v view) error {
		_, exchangesErr := v.exchanges()
		_, failuresErr := v.failedSteps()
		return cmp.Or(new(commitBuffer).loadHead(v, nil), v.verifyHistory(), exchangesErr, failuresErr)
	})
}

func (v view) verifyHistory() error {
	orphans := map[string]bool{} // the parents that have yet to be seen
	err := v.walkAll("", func(c *Checkpoint) bool {
		delete(orphans, c.ID)
		if c.Parent != "" {
			orphans[c.Parent] = true
		}
		return true
	})
	if err != nil {
		return err
	}
	for id := range orphans {
		return damaged(v.ID, "checkpoint "+id, store.ErrNotFound)
	}
	return cmp.Or(verifyTable(v, tableSnapshots, "snapshot", decodeSnapshot), verifyTable(v, tableRuns, "run", decodeRun))
}

func verifyTable[T any](v view, table store.Table, what string, decode func(id string, body []byte) (T, error)) error {
	return v.each(store.Range{Table: table}, func(record store.Record) error {
		_, err := decode(record.Key, record.Body)
		return damaged(v.ID, what+" "+record.Key, err)
	})
}

package engine

import (
	"cmp"
	"context"

	"github.com/graphrun/graphrun/engine/store"
)

// A HistoryFilter selects checkpoints. The zero filter is the head's whole line.
type HistoryFilter struct {
	All    bool   // other branches too
	From   string // the checkpoint whose line is wanted, in place of the head
	Before string // only checkpoints older than this one
	Limit  int
}

// History returns checkpoints, the newest first.
func (t Threads) History(ctx context.Context, id string, filter HistoryFilter) ([]*Checkpoint, error) {
	return readThread(ctx, t.store, id, func(v view) (history []*Checkpoint, err error) {
		collect := func(c *Checkpoint) bool {
			if filter.Before == "" || c.ID < filter.Before {
				history = append(history, c)
			}
			return filter.Limit == 0 || len(history) < filter.Limit
		}
		if filter.All {
			err = v.walkAll(filter.Before, collect)
			return history, err
		}
		from, err := v.resolve(filter.From)
		if err == nil {
			err = v.walkAncestors(from, collect)
		}
		return history, err
	})
}

// walkAll visits the checkpoints of every branch that sort before before.
func (v view) walkAll(before string, visit func(*Checkpoint) bool) error {
	for record, err := range v.records.Scan(store.Range{Table: tableCheckpoints, To: before, Reverse: true}) {
		if err != nil {
			return err
		}
		c, err := v.decode(record)
		if err != nil || !visit(c) {
			return err
		}
	}
	return nil
}

// Exchanges returns the calls that [Options.Trace] kept, by checkpoint.
func (t Threads) Exchanges(ctx context.Context, id string) (map[string][]Exchange, error) {
	return readThread(ctx, t.store, id, view.exchanges)
}

func (v view) exchanges() (map[string][]Exchange, error) {
	exchanges := map[string][]Exchange{}
	return exchanges, v.each(store.Range{Table: tableTraces}, func(record store.Record) error {
		trace, err := decodeTrace(record.Body, true)
		if made := exchangesIn(trace); len(made) > 0 {
			exchanges[record.Key] = made
		}
		return damaged(v.ID, "the trace of checkpoint "+record.Key, err)
	})
}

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

package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
)

// A HistoryFilter selects checkpoints. The zero filter is the head's whole line.
type HistoryFilter struct {
	All    bool   // other branches too
	From   string // the checkpoint whose line is wanted, in place of the head
	Before string // only checkpoints older than this one
	Limit  int

	// WithoutChanges leaves out what was written, which may take far more memory than the rest.
	WithoutChanges bool
}

// History returns checkpoints, the newest first.
func (t Threads) History(ctx context.Context, id string, filter HistoryFilter) ([]*Checkpoint, error) {
	return readThread(ctx, t.store, id, func(v view) ([]*Checkpoint, error) {
		history, err := v.history(filter)
		var state replayer
		for i := len(history) - 1; i >= 0 && err == nil; i-- {
			err = v.fillIn(&state, history[i])
		}
		return history, err
	})
}

func (v view) history(filter HistoryFilter) (history []*Checkpoint, err error) {
	collect := func(c *Checkpoint) bool {
		if filter.WithoutChanges {
			c.Changes = nil
			for i := range c.Nodes {
				c.Nodes[i].Changes = nil
			}
		}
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
	return readThread(ctx, t.store, id, func(v view) (map[string][]Exchange, error) {
		exchanges := map[string][]Exchange{}
		return exchanges, v.eachExchanges(store.Range{Table: tableTraces}, func(checkpoint string, made []Exchange) { exchanges[checkpoint] = made })
	})
}

// ExchangesAt returns those of one checkpoint. Each request to a model holds the
// conversation so far, so those of a long thread may not fit in memory together.
func (t Threads) ExchangesAt(ctx context.Context, id, checkpoint string) ([]Exchange, error) {
	return readThread(ctx, t.store, id, func(v view) (exchanges []Exchange, err error) {
		err = v.eachExchanges(store.Only(tableTraces, checkpoint), func(_ string, made []Exchange) { exchanges = made })
		return exchanges, err
	})
}

// eachExchanges visits the calls of each checkpoint in a range that has some.
func (v view) eachExchanges(checkpoints store.Range, visit func(checkpoint string, made []Exchange)) error {
	var records []store.Record
	err := v.each(checkpoints, func(record store.Record) error {
		records = append(records, record)
		return nil
	})
	for i := 0; i < len(records) && err == nil; i++ {
		var trace []TracedCall
		trace, err = v.trace(records[i], &replayer{}, true)
		if made := exchangesIn(trace); len(made) > 0 {
			visit(records[i].Key, made)
		}
	}
	return err
}

// Verify reads all of a thread, and reports the first damage that it finds.
func (t Threads) Verify(ctx context.Context, id string) error {
	return viewThread(ctx, t.store, id, func(v view) error {
		exchangesErr := v.eachExchanges(store.Range{Table: tableTraces}, func(string, []Exchange) {})
		_, failuresErr := v.failedSteps()
		return cmp.Or(new(commitBuffer).loadHead(v, nil), v.verifyHistory(), exchangesErr, failuresErr)
	})
}

func (v view) verifyHistory() error {
	history, err := v.history(HistoryFilter{All: true})
	if err != nil {
		return err
	}
	var state replayer
	seen := map[string]bool{"": true}
	for i, c := range slices.Backward(history) {
		if !seen[c.Parent] {
			return damaged(v.ID, "checkpoint "+c.Parent, store.ErrNotFound)
		}
		if err := v.fillIn(&state, c); err != nil {
			return err
		}
		seen[c.ID], history[i] = true, nil // its values may be large
	}
	return cmp.Or(v.each(store.Range{Table: tableSnapshots}, func(record store.Record) error {
		_, err := decodeSnapshot(record.Key, record.Body)
		return damaged(v.ID, "snapshot "+record.Key, err)
	}), v.each(store.Range{Table: tableRuns}, func(record store.Record) error {
		_, err := v.runByID(record.Key)
		return err
	}))
}

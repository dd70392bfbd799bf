package engine

import (
	"bytes"
	"context"
	"maps"

	"github.com/graphrun/graphrun/engine/store"
)

// Fork copies a thread, as far as a checkpoint or else its head, to a new id.
// A copy of the head also has the answers and open questions of the next step.
func (t Threads) Fork(ctx context.Context, id, at, newID string) error {
	c, err := readThread(ctx, t.store, id, func(v view) (store.Commit, error) { return v.copyUpTo(at) })
	if err != nil {
		return err
	}
	c.Thread.ID = newID
	return t.insert(ctx, c, id)
}

func (v view) copyUpTo(at string) (store.Commit, error) {
	var s commitBuffer
	if err := s.loadHead(v, nil); err != nil {
		return store.Commit{}, err
	}
	earlier, err := v.branchPoint(at)
	if err != nil {
		return store.Commit{}, err
	}
	if earlier != nil {
		s.state, s.run, s.journal = earlier.state, earlier.stoppedRun(), &journal{}
	}
	wanted := map[string]bool{} // checkpoints, runs and their large vars
	if err := v.walkAncestors(s.state.id, func(c *Checkpoint) bool {
		wanted[c.ID], wanted[c.run] = true, true
		return true
	}); err != nil {
		return store.Commit{}, err
	}
	delete(wanted, s.run.id)
	if s.storedVars, err = v.varsOf(func(run string) bool { return wanted[run] }); err != nil {
		return store.Commit{}, err
	}
	maps.Copy(wanted, s.storedVars)

	c := store.Commit{Thread: store.Thread{
		Flow: v.Flow, User: v.User, Status: string(s.run.status), Head: s.state.id,
		Body: encodeThreadBody(threadBody{metadata: s.body.metadata}),
	}}
	for _, table := range []store.Table{tableCheckpoints, tableSnapshots, tableTraces, tableRuns, tableFailures, tableVars} {
		for record, err := range v.records.Scan(store.Range{Table: table}) {
			if err != nil {
				return c, err
			}
			if wanted[record.Key] || table == tableFailures && wanted[record.Key[:min(len(record.Key), checkpointIDSize)]] {
				c.Put = append(c.Put, store.Record{Table: table, Key: record.Key, Body: bytes.Clone(record.Body)})
			}
		}
	}
	if s.run.id != "" {
		c.Put = s.appendRun(c.Put)
	}
	for key, e := range s.journal.entries {
		c.Put = append(c.Put, store.Record{Table: tableJournal, Key: key, Body: encodeEntry(e)})
	}
	return c, nil
}

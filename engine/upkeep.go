package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/wire"
)

// ErrExists is in the error for a new thread whose id is taken.
var ErrExists = errors.New("the thread exists")

// Create makes an empty thread. Its first run settles its flow, and its user if
// none is given here.
func (t Threads) Create(ctx context.Context, id, user string, metadata map[string]any) error {
	if user != "" {
		if err := checkName("user", user); err != nil {
			return refuse(err)
		}
	}
	checked, err := value.MapOf(value.Type{}).Coerce(metadata)
	if err != nil {
		return refusef("metadata: %w", err)
	}
	body := encodeThreadBody(threadBody{metadata: checked.(map[string]any)})
	return t.insert(ctx, store.Commit{Thread: store.Thread{ID: id, User: user, Status: string(Done), Body: body}})
}

func (t Threads) insert(ctx context.Context, c store.Commit) error {
	if err := checkName("thread", c.Thread.ID); err != nil {
		return refuse(err)
	}
	writer, err := t.store.Lock(ctx, c.Thread.ID, nil)
	if err != nil {
		return err
	}
	defer writer.Unlock()
	c.Thread.CreatedAt = time.Now().UTC().Truncate(time.Microsecond)
	c.Thread.UpdatedAt = c.Thread.CreatedAt
	if err = writer.Commit(ctx, c); errors.Is(err, store.ErrConflict) {
		return refuse(taggedError{fmt.Errorf("there is already a thread %q", c.Thread.ID), ErrExists})
	}
	return err
}

// Fork copies a thread, as far as a checkpoint or else its head, to a new id.
// A copy of the head also has the answers and open questions of the next step.
func (t Threads) Fork(ctx context.Context, id, at, newID string) error {
	var c store.Commit
	err := viewThread(ctx, t.store, id, func(v view) (err error) {
		c, err = v.copyLine(at)
		return err
	})
	if err != nil {
		return err
	}
	c.Thread.ID = newID
	return t.insert(ctx, c)
}

func (v view) copyLine(at string) (store.Commit, error) {
	var s session
	if err := s.loadHead(v, nil); err != nil {
		return store.Commit{}, err
	}
	earlier, err := v.branchPoint(at)
	if err != nil {
		return store.Commit{}, err
	}
	if earlier != nil {
		s.frame, s.run, s.journal = earlier.frame, earlier.stoppedRun(), &journal{}
	}
	wanted := map[string]bool{} // checkpoints and runs
	if _, err := v.walkLine(s.frame.id, "", func(c *Checkpoint, _ int) bool {
		wanted[c.ID], wanted[c.run] = true, true
		return true
	}); err != nil {
		return store.Commit{}, err
	}
	delete(wanted, s.run.id)

	c := store.Commit{Thread: store.Thread{
		Flow: v.Flow, User: v.User, Status: string(s.run.status), Head: s.frame.id,
		Body: encodeThreadBody(threadBody{metadata: s.body.metadata}),
	}}
	for _, table := range []store.Table{tableCheckpoints, tableSnapshots, tableTraces, tableRuns} {
		for record, err := range v.records.Scan(store.Range{Table: table}) {
			if err != nil {
				return c, err
			}
			if wanted[record.Key] {
				c.Put = append(c.Put, store.Record{Table: table, Key: record.Key, Body: bytes.Clone(record.Body)})
			}
		}
	}
	if s.run.id != "" {
		c.Put = append(c.Put, store.Record{Table: tableRuns, Key: s.run.id, Body: encodeRun(s.run)})
	}
	for key, e := range s.journal.entries {
		c.Put = append(c.Put, store.Record{Table: tableJournal, Key: key, Body: encodeEntry(e)})
	}
	return c, nil
}

// change runs work with a thread locked. The thread must exist.
func (t Threads) change(ctx context.Context, id string, work func(store.Writer) error) error {
	// Locking may create the database, which a mistyped id should not.
	if err := viewThread(ctx, t.store, id, func(view) error { return nil }); errors.Is(err, store.ErrNotFound) {
		return err
	}
	writer, err := t.store.Lock(ctx, id, nil)
	if err != nil {
		return err
	}
	defer writer.Unlock()
	return work(writer)
}

// Delete removes a thread, once any run on it has stopped.
func (t Threads) Delete(ctx context.Context, id string) error {
	return t.change(ctx, id, func(writer store.Writer) error { return writer.Delete(ctx) })
}

// Prune removes all but a thread's newest keep checkpoints, and counts them.
// Those that remain read as they did before.
func (t Threads) Prune(ctx context.Context, id string, keep int) (removed int, err error) {
	if keep < 1 {
		return 0, refusef("a thread must keep at least its head")
	}
	err = t.change(ctx, id, func(writer store.Writer) error {
		var c store.Commit
		err := viewThread(ctx, t.store, id, func(v view) (err error) {
			c, removed, err = v.pruning(keep)
			return err
		})
		if err != nil || removed == 0 {
			return err
		}
		return writer.Commit(ctx, c)
	})
	return removed, err
}

func (v view) pruning(keep int) (c store.Commit, removed int, err error) {
	var survivors []*Checkpoint
	err = v.walkAll("", func(checkpoint *Checkpoint, _ int) bool {
		if len(survivors) < keep {
			survivors = append(survivors, checkpoint)
		} else {
			removed++
		}
		return true
	})
	if err != nil || removed == 0 {
		return c, 0, err
	}
	oldest := survivors[len(survivors)-1].ID
	c.Thread = v.Thread
	c.Thread.Body = bytes.Clone(v.Body)
	for _, table := range []store.Table{tableCheckpoints, tableSnapshots, tableTraces} {
		c.Drop = append(c.Drop, store.Range{Table: table, To: oldest})
	}
	liveRuns := map[string]bool{}
	for _, survivor := range survivors {
		if survivor.Parent < oldest {
			if err := v.makeRoot(survivor, &c); err != nil {
				return c, 0, err
			}
		}
		liveRuns[survivor.run] = true
	}
	return c, removed, v.dropRunsExcept(liveRuns, &c)
}

// makeRoot lets a checkpoint stand without its ancestors.
func (v view) makeRoot(checkpoint *Checkpoint, c *store.Commit) error {
	f, err := v.frameAt(checkpoint.ID)
	if err != nil {
		return err
	}
	checkpoint.Parent, checkpoint.run = "", f.run
	var body wire.Writer
	writeCheckpoint(&body, checkpoint)
	c.Put = append(c.Put,
		store.Record{Table: tableCheckpoints, Key: checkpoint.ID, Body: body},
		store.Record{Table: tableSnapshots, Key: checkpoint.ID, Body: encodeSnapshot(f)},
	)
	return nil
}

func (v view) dropRunsExcept(live map[string]bool, c *store.Commit) error {
	for _, table := range []store.Table{tableRuns, tableRequests} {
		for record, err := range v.records.Scan(store.Range{Table: table}) {
			if err != nil {
				return err
			}
			run := record.Key
			if table == tableRequests {
				run = string(record.Body)
			}
			if !live[run] {
				c.Drop = append(c.Drop, store.Only(table, record.Key))
			}
		}
	}
	return nil
}

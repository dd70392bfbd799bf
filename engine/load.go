package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
)

// A view reads the records of one thread inside a store's transaction.
type view struct {
	store.Thread
	records store.Records
}

// viewThread calls read with the thread, which must exist.
func viewThread(ctx context.Context, threads store.Threads, id string, read func(view) error) error {
	found := false
	err := threads.Read(ctx, id, func(header store.Thread, records store.Records) error {
		found = true
		return read(view{header, records})
	})
	if !found && errors.Is(err, store.ErrNotFound) {
		return notFoundf("there is no thread %q", id)
	}
	return err
}

// readThread is viewThread for a read that has a result. The store may try a
// read again, so each try must build its result from nothing.
func readThread[T any](ctx context.Context, threads store.Threads, id string, read func(view) (T, error)) (result T, err error) {
	err = viewThread(ctx, threads, id, func(v view) (err error) {
		result, err = read(v)
		return err
	})
	return result, err
}

// each visits the records in a range, until visit returns an error.
func (v view) each(r store.Range, visit func(store.Record) error) error {
	for record, err := range v.records.Scan(r) {
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v view) body() (threadBody, error) {
	body, err := decodeThreadBody(v.Body)
	return body, damaged(v.ID, "its header", err)
}

// resolve returns the checkpoint that a caller asked for, by default the head.
func (v view) resolve(at string) (string, error) {
	switch at {
	case "":
		return v.Head, nil
	case Origin:
		return "", nil
	}
	_, err := v.records.Get(tableCheckpoints, at)
	if errors.Is(err, store.ErrNotFound) {
		return "", notFoundf("thread %q has no checkpoint %q", v.ID, at)
	}
	return at, err
}

// stateAt rebuilds the thread at a checkpoint. The nearest earlier snapshot is
// an ancestor unless the history branches around it; then the next is tried.
func (v view) stateAt(id string) (*threadState, error) {
	r := replayer{threadState: newThreadState(), private: true}
	var line []store.Record
	for want := id; want != ""; {
		snapshotID, snapshot, err := v.snapshotUpTo(want)
		if err != nil {
			return nil, err
		}
		want, err = v.walkRecords(want, snapshotID, func(record store.Record) bool {
			line = append(line, record)
			return true
		})
		if err != nil {
			return nil, err
		}
		if want != "" && want == snapshotID {
			if r.threadState, err = decodeSnapshot(snapshotID, snapshot); err != nil {
				return nil, damaged(v.ID, "snapshot "+snapshotID, err)
			}
			break
		}
	}
	for _, record := range slices.Backward(line) {
		if err := r.replay(record); err != nil {
			return nil, damaged(v.ID, "checkpoint "+record.Key, err)
		}
	}
	return r.threadState, nil
}

func (v view) snapshotUpTo(id string) (snapshotID string, body []byte, err error) {
	for record, err := range v.records.Scan(store.Range{Table: tableSnapshots, To: id + "\x00", Reverse: true}) {
		return record.Key, record.Body, err
	}
	return "", nil, nil
}

// walkRecords visits the checkpoint want and its ancestors, as far as they sort
// after floor and visit returns true. It returns the first one not visited.
func (v view) walkRecords(want, floor string, visit func(store.Record) bool) (string, error) {
	if want <= floor {
		return want, nil
	}
	for record, err := range v.records.Scan(store.Range{Table: tableCheckpoints, From: floor + "\x00", To: want + "\x00", Reverse: true}) {
		if err != nil {
			return "", err
		}
		if record.Key != want {
			continue // another branch
		}
		if want, err = decodeParent(record); err != nil {
			return "", damaged(v.ID, "checkpoint "+record.Key, err)
		}
		if !visit(record) || want <= floor {
			return want, nil
		}
	}
	return "", damaged(v.ID, "checkpoint "+want, store.ErrNotFound)
}

// walkAncestors visits the checkpoint from and its ancestors, while visit returns true.
func (v view) walkAncestors(from string, visit func(*Checkpoint) bool) error {
	var damage error
	_, err := v.walkRecords(from, "", func(record store.Record) bool {
		var c *Checkpoint
		c, damage = v.decode(record)
		return damage == nil && visit(c)
	})
	return cmp.Or(err, damage)
}

// decode leaves the patches in the checkpoint's changes; see [view.fillIn].
func (v view) decode(record store.Record) (*Checkpoint, error) {
	c := new(Checkpoint)
	if err := c.decode(record); err != nil {
		return nil, damaged(v.ID, "checkpoint "+record.Key, err)
	}
	return c, nil
}

// runByID returns a run's record. A thread that never ran has an empty, done one.
func (v view) runByID(id string) (*run, error) {
	if id == "" {
		return &run{status: Done}, nil
	}
	body, err := v.records.Get(tableRuns, id)
	if err != nil {
		return nil, damaged(v.ID, "run "+id, err)
	}
	run, err := decodeRun(id, body)
	if err == nil {
		err = v.readSharedVars(run)
	}
	return run, damaged(v.ID, "run "+id, err)
}

func (v view) journal() (*journal, error) {
	j := &journal{}
	if !Status(v.Status).open() {
		return j, nil
	}
	return j, v.each(store.Range{Table: tableJournal}, func(record store.Record) error {
		e, err := decodeEntry(record.Body)
		setKey(&j.entries, record.Key, e)
		j.stored = true
		return damaged(v.ID, "its journal", err)
	})
}

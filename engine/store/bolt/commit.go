package bolt

import (
	"context"
	"errors"
	"slices"
)

// A write is one caller's part in a shared commit.
type write struct {
	apply func(top *tree) error // may be called again
	err   error
	done  chan struct{}
}

// update applies a change durably. Writers queue, and whoever finds no commit
// under way commits the whole queue. So a lone writer waits for nobody, and
// those who arrive during one sync share the next.
func (db *DB) update(ctx context.Context, apply func(top *tree) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{apply: apply, done: make(chan struct{})}
	db.queueMu.Lock()
	db.queue = append(db.queue, w)
	db.queueMu.Unlock()

	var err error
	select {
	case <-w.done:
		return w.err
	case <-ctx.Done():
		err = ctx.Err()
	case db.leadership <- struct{}{}:
		err = db.lead(ctx, w)
	}
	if err != nil && db.withdraw(w) {
		return err
	}
	<-w.done // it is part of a commit, whose outcome the caller must learn
	return w.err
}

func (db *DB) withdraw(w *write) bool {
	db.queueMu.Lock()
	defer db.queueMu.Unlock()
	i := slices.Index(db.queue, w)
	if i >= 0 {
		db.queue = slices.Delete(db.queue, i, i+1)
	}
	return i >= 0
}

var errAbandoned = errors.New("the commit was abandoned")

// lead commits the queue. It fails only before it has taken any write.
func (db *DB) lead(ctx context.Context, own *write) error {
	defer db.leadership.release()
	select {
	case <-own.done:
		return nil
	default:
	}
	h, err := db.acquire(ctx, true)
	if err != nil {
		return err
	}
	db.queueMu.Lock()
	batch := db.queue
	db.queue = nil
	db.queueMu.Unlock()

	failure := errAbandoned // stays if a callback ends this goroutine
	defer func() {
		db.release(h, failure != nil)
		for _, w := range batch {
			if w.err == nil {
				w.err = db.unusable(failure)
			}
			close(w.done)
		}
	}()
	for again := true; again; {
		again, failure = db.attempt(h.file, batch)
	}
	return nil
}

// attempt commits the writes that have not failed. If one fails after it has
// changed something, the others must be applied again without it.
func (db *DB) attempt(f *file, batch []*write) (again bool, err error) {
	tx, err := f.bolt.Begin(true)
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to roll back
	top := begin(tx, db.name)
	for _, w := range batch {
		if w.err != nil {
			continue
		}
		before := top.tx.changes
		if crash := protect(func() error { w.err = w.apply(top); return nil }); crash != nil {
			w.err = db.unusable(crash)
		}
		if w.err != nil && top.tx.changes != before {
			return true, nil
		}
	}
	if top.tx.changes == 0 {
		return false, nil
	}
	if err = protect(func() error { return f.migrate(top) }); err == nil {
		err = protect(tx.Commit)
	}
	if err == nil {
		f.version = formatVersion
	}
	return false, err
}

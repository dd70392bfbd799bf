package runs

import (
	"context"
	"errors"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// DeleteThread cancels a thread's runs, and removes it with their records.
func (q *Queue) DeleteThread(ctx context.Context, thread string) error {
	open, err := q.ledger.read(ctx, 0, ofThread(tableOpen, thread))
	if err != nil {
		return err
	}
	for i := range open {
		last := open[len(open)-1-i] // so that none starts in the place of a cancelled one
		if err := q.Cancel(ctx, thread, last.ID); err != nil && !errors.Is(err, ErrEnded) && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	for _, r := range open {
		if _, err := q.Join(ctx, thread, r.ID); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	user := memory.OwnUser(thread)
	if t, err := q.threads.Get(ctx, thread); err == nil && memory.IsOwnUser(t.User) {
		user = t.User // a copy has its original's
	}
	return q.remove(ctx, thread, user)
}

// remove deletes a thread, and the memory of the user that was made for it.
func (q *Queue) remove(ctx context.Context, thread, user string) error {
	if err := q.threads.Delete(ctx, thread); err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if err := memory.ForgetOwnUser(ctx, q.config.Store, user); err != nil {
		return err
	}
	return q.ledger.drop(ctx, ofThread(tableOpen, thread), ofThread(tableEnded, thread))
}

// Sweep removes the records of threads that the command line has deleted.
func (q *Queue) Sweep(ctx context.Context) error {
	for _, ended := range ofAll(tableEnded) {
		if err := q.sweep(ctx, ended); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) sweep(ctx context.Context, rest span) error {
	for {
		first, err := q.ledger.read(ctx, 1, rest)
		if err != nil || len(first) == 0 {
			return err
		}
		own := ofThread(tableEnded, first[0].Thread)
		rest.From = own.To
		if first[0].Checkpoint == "" && time.Since(first[0].UpdatedAt) < time.Hour {
			continue // it ended before its thread was created, and its client may yet ask how
		}
		if _, err := q.threads.Get(ctx, first[0].Thread); errors.Is(err, store.ErrNotFound) {
			if err := q.ledger.drop(ctx, own); err != nil {
				return err
			}
		}
	}
}

// Delete removes the record of a run that has ended.
func (q *Queue) Delete(ctx context.Context, thread, id string) error {
	r, err := q.Get(ctx, thread, id)
	if err != nil {
		return err
	}
	if !r.Status.Ended() {
		return busy(thread)
	}
	return q.ledger.drop(ctx, ofRun(tableEnded, &r))
}

package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// Cancel stops a run for good. If another server has it, that one notices within a moment.
func (q *Queue) Cancel(ctx context.Context, thread, id string) error {
	if marked, err := q.markCancelled(ctx, thread, id); err != nil || marked {
		return err
	}
	switch r, err := q.Get(ctx, thread, id); {
	case err != nil:
		return err
	case !r.Status.Ended():
		return fmt.Errorf("%w, which no server started; stop the program that did", busy(thread))
	default:
		return fmt.Errorf("run %s %w", id, ErrEnded)
	}
}

// ErrEnded is in the error for cancelling a run that is over.
var ErrEnded = errors.New("has already ended")

// CancelAll cancels the requests that Unended returned, and waits until no living server has one.
func (q *Queue) CancelAll(ctx context.Context, open []Record) error {
	for _, r := range slices.Backward(open) { // so that none starts in the place of a cancelled one
		if _, err := q.markCancelled(ctx, r.Thread, r.ID); err != nil {
			return err
		}
	}
	for _, r := range open {
		if err := q.awaitRelease(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// markCancelled reports whether the run was open.
func (q *Queue) markCancelled(ctx context.Context, thread, id string) (bool, error) {
	marked, err := q.records.update(ctx, &Record{Thread: thread, ID: id}, func(r *Record) { r.Cancelled = true })
	if run := q.Live(thread, id); run != nil {
		run.cancel(engine.ErrCancelled)
	}
	return marked, err
}

// awaitRelease returns once a request has ended, or its server has died.
func (q *Queue) awaitRelease(ctx context.Context, r Record) error {
	for {
		if run := q.Live(r.Thread, r.ID); run != nil {
			_, err := run.Wait(ctx)
			return err
		}
		open, err := q.records.read(ctx, 1, ofRun(tableOpen, &r))
		if err != nil || len(open) == 0 {
			return err
		}
		if alive, err := q.store.Locked(ctx, livenessLock(open[0].Server)); !alive {
			return err
		}
		if err := q.pause(ctx); err != nil {
			return err
		}
	}
}

// Delete takes a run that has ended off its thread's list.
func (q *Queue) Delete(ctx context.Context, r Record) error {
	if !r.Status.Ended() {
		return busy(r.Thread)
	}
	hidden := Record{ID: r.ID, Thread: r.Thread, User: r.User, Status: r.Status, UpdatedAt: now(), Hidden: true}
	return q.store.UpdateItems(ctx, func(items store.ItemWriter) error { return put(items, tableEnded, &hidden) })
}

// DropThread removes the requests of a thread that has been deleted.
func (q *Queue) DropThread(ctx context.Context, thread string) error {
	all := []keyRange{ofThread(tableOpen, thread), ofThread(tableEnded, thread)}
	if found, err := q.records.read(ctx, 1, all...); err == nil && len(found) == 0 {
		return nil // as for most threads, which spares a commit
	}
	return q.records.drop(ctx, all...)
}

// DropStale removes the requests of threads that were never created, or that a Go program deleted.
func (q *Queue) DropStale(ctx context.Context) error {
	for _, ended := range ofAll(tableEnded) {
		if err := q.dropStale(ctx, ended); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) dropStale(ctx context.Context, rest keyRange) error {
	for {
		first, err := q.records.read(ctx, 1, rest)
		if err != nil || len(first) == 0 {
			return err
		}
		own := ofThread(tableEnded, first[0].Thread)
		rest.From = own.To
		if first[0].Checkpoint == "" && time.Since(first[0].UpdatedAt) < time.Hour {
			continue // it ended before its thread was created, and its client may yet ask how
		}
		if _, err := q.threads.Get(ctx, first[0].Thread); errors.Is(err, store.ErrNotFound) {
			if err := q.records.drop(ctx, own); err != nil {
				return err
			}
		}
	}
}

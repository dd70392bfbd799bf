package queue

import (
	"context"
	"errors"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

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

package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// pollInterval is how often a run of another server is looked at.
const pollInterval = 100 * time.Millisecond

// Get returns a run, or store.ErrNotFound.
func (q *Queue) Get(ctx context.Context, thread, id string) (Record, error) {
	wanted := &Record{Thread: thread, ID: id}
	found, t, err := q.requests(ctx, thread, 1, ofRun(tableOpen, wanted), ofRun(tableEnded, wanted))
	if err == nil && len(found) == 0 {
		var run engine.Run
		run, err = q.threads.Run(ctx, thread, id)
		found = append(found, recordOf(t, run))
	}
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && found[0].Hidden:
		return Record{}, fmt.Errorf("run %q of thread %q was %w", id, thread, store.ErrNotFound)
	case err != nil:
		return Record{}, err
	default:
		return found[0], nil
	}
}

// List returns at least a thread's latest runs, or for 0 all, the newest first.
func (q *Queue) List(ctx context.Context, thread string, latest int) ([]Record, error) {
	open, ended := ofThread(tableOpen, thread), ofThread(tableEnded, thread)
	open.Reverse, ended.Reverse = true, true
	found, t, err := q.requests(ctx, thread, latest, open, ended)
	if err != nil {
		return nil, err
	}
	hidden := func(r Record) bool { return r.Hidden }
	if latest > 0 && slices.ContainsFunc(found, hidden) {
		return q.List(ctx, thread, 0) // they took the places of older ones
	}
	// Runs are read after requests, so that one which ends in between is not missed.
	runs, err := q.threads.Runs(ctx, thread, latest)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	for _, run := range runs {
		found = append(found, recordOf(t, run))
	}
	slices.SortStableFunc(found, func(a, b Record) int { return cmp.Compare(b.ID, a.ID) })
	return slices.DeleteFunc(slices.CompactFunc(found, func(a, b Record) bool { return a.ID == b.ID }), hidden), nil
}

// requests reads the stored requests of one thread, and the thread if it exists.
// That a request has started is not worth a commit, so it is inferred.
func (q *Queue) requests(ctx context.Context, thread string, limit int, ranges ...keyRange) ([]Record, engine.Thread, error) {
	found, err := q.records.read(ctx, limit, ranges...)
	if err != nil {
		return nil, engine.Thread{}, err
	}
	t, err := q.threads.Get(ctx, thread)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, t, err
	}
	for i, r := range found {
		run := q.Live(thread, r.ID)
		if r.Status == Pending && ((run != nil && run.started.Load()) || (run == nil && !r.Request.Queued && t.Status == engine.Running)) {
			found[i].Status = Running
		}
	}
	return slices.DeleteFunc(found, func(r Record) bool { return r.predates(t) }), t, nil
}

// predates reports a request of an earlier thread with t's id, which a Go program deleted.
func (r *Record) predates(t engine.Thread) bool {
	return r.Checkpoint != "" && (t.Head == "" || r.UpdatedAt.Before(t.CreatedAt.Add(-clockSkew)))
}

// clockSkew allows for a thread that was created on another machine.
const clockSkew = time.Second

// Unended returns a thread's open requests on any server, the oldest first.
func (q *Queue) Unended(ctx context.Context, thread string) ([]Record, error) {
	return q.records.read(ctx, 0, ofThread(tableOpen, thread))
}

// Busy returns the users of the threads that have open runs on any server: of all, or just the one named.
func (q *Queue) Busy(ctx context.Context, thread string) (map[string]string, error) {
	ranges, limit := ofAll(tableOpen), 0
	if thread != "" {
		ranges, limit = []keyRange{ofThread(tableOpen, thread)}, 1
	}
	open, err := q.records.read(ctx, limit, ranges...)
	threads := map[string]string{}
	for _, r := range open {
		threads[r.Thread] = r.User
	}
	return threads, err
}

// RequireIdle returns ErrBusy if a server or the command line has a run on the thread.
func (q *Queue) RequireIdle(ctx context.Context, thread string) error {
	open, err := q.Busy(ctx, thread)
	if err != nil {
		return err
	}
	locked, err := q.store.Locked(ctx, thread)
	if locked || len(open) > 0 {
		return busy(thread)
	}
	return err
}

// Join waits for a run to end, on whichever server.
func (q *Queue) Join(ctx context.Context, thread, id string) (o Outcome, err error) {
	for {
		if run := q.Live(thread, id); run != nil {
			return run.Wait(ctx)
		}
		if o.Record, err = q.Get(ctx, thread, id); err != nil || o.Status.Ended() {
			break
		}
		if err := q.pause(ctx); err != nil {
			return o, err
		}
	}
	if o.Checkpoint != "" {
		o.Result, err = q.threads.Show(ctx, thread, o.Checkpoint)
	}
	return o, err
}

// pause waits before the next look at another process's run.
func (q *Queue) pause(ctx context.Context) error {
	select {
	case <-time.After(pollInterval):
		return nil
	case <-q.ctx.Done():
		return ErrStopping
	case <-ctx.Done():
		return ctx.Err()
	}
}

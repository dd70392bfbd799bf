package runs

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

// ErrEnded is in the error for cancelling a run that is over.
var ErrEnded = errors.New("has already ended")

// pollInterval is how often a run of another server is looked at.
const pollInterval = 100 * time.Millisecond

// Get returns a run, or store.ErrNotFound.
func (q *Queue) Get(ctx context.Context, thread, id string) (Record, error) {
	wanted := &Record{Thread: thread, ID: id}
	found, err := q.current(ctx, thread, 1, ofRun(tableOpen, wanted), ofRun(tableEnded, wanted))
	if err != nil {
		return Record{}, err
	}
	if len(found) == 0 {
		return Record{}, fmt.Errorf("run %q of thread %q was %w", id, thread, store.ErrNotFound)
	}
	return found[0], nil
}

// List returns at least a thread's latest runs, or for 0 all, the newest first.
func (q *Queue) List(ctx context.Context, thread string, latest int) ([]Record, error) {
	open, ended := ofThread(tableOpen, thread), ofThread(tableEnded, thread)
	open.Reverse, ended.Reverse = true, true
	found, err := q.current(ctx, thread, latest, open, ended)
	slices.SortFunc(found, func(a, b Record) int { return cmp.Compare(b.ID, a.ID) })
	return found, err
}

// current reads records of one thread as they stand now. That a run has started
// is not worth a commit, so it is inferred.
func (q *Queue) current(ctx context.Context, thread string, limit int, spans ...span) ([]Record, error) {
	found, err := q.ledger.read(ctx, limit, spans...)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	t, err := q.threads.Get(ctx, thread)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	for i, r := range found {
		run := q.Live(thread, r.ID)
		if r.Status == Pending && ((run != nil && run.started.Load()) || (run == nil && !r.Request.Queued && t.Status == engine.Running)) {
			found[i].Status = Running
		}
	}
	return slices.DeleteFunc(found, func(r Record) bool { return r.predates(t) }), nil
}

// predates reports a run of an earlier thread with t's id, which the command line deleted.
func (r *Record) predates(t engine.Thread) bool {
	return r.Checkpoint != "" && (t.Head == "" || r.UpdatedAt.Before(t.CreatedAt.Add(-clockSkew)))
}

// clockSkew allows for a thread that was created on another machine.
const clockSkew = time.Second

// Busy returns the threads that have open runs on any server: all, or just the one named.
func (q *Queue) Busy(ctx context.Context, thread string) (map[string]bool, error) {
	spans, limit := ofAll(tableOpen), 0
	if thread != "" {
		spans, limit = []span{ofThread(tableOpen, thread)}, 1
	}
	open, err := q.ledger.read(ctx, limit, spans...)
	threads := map[string]bool{}
	for _, r := range open {
		threads[r.Thread] = true
	}
	return threads, err
}

// RequireIdle returns ErrBusy if a server or the command line has a run on the thread.
func (q *Queue) RequireIdle(ctx context.Context, thread string) error {
	open, err := q.Busy(ctx, thread)
	if err != nil {
		return err
	}
	locked, err := q.config.Store.Locked(ctx, thread)
	if locked || open[thread] {
		return busy(thread)
	}
	return err
}

// Join waits for a run to end, on whichever server.
func (q *Queue) Join(ctx context.Context, thread, id string) (Outcome, error) {
	for {
		if run := q.Live(thread, id); run != nil {
			return run.Wait(ctx)
		}
		r, err := q.Get(ctx, thread, id)
		if err != nil {
			return Outcome{}, err
		}
		if r.Status.Ended() {
			return q.recall(ctx, r)
		}
		select {
		case <-time.After(pollInterval):
		case <-q.ctx.Done():
			return Outcome{Record: r}, ErrStopping
		case <-ctx.Done():
			return Outcome{}, ctx.Err()
		}
	}
}

func (q *Queue) recall(ctx context.Context, r Record) (o Outcome, err error) {
	if o.Record = r; r.Checkpoint != "" {
		o.Result, err = q.threads.Show(ctx, r.Thread, r.Checkpoint)
	}
	return o, err
}

// Cancel stops a run for good. If another server has it, that one notices within a moment.
func (q *Queue) Cancel(ctx context.Context, thread, id string) error {
	marked, err := q.ledger.amend(ctx, &Record{Thread: thread, ID: id}, func(r *Record) bool {
		r.Cancelled = true
		return true
	})
	if run := q.Live(thread, id); run != nil {
		run.cancel(engine.ErrCancelled)
	}
	if err != nil || marked {
		return err
	}
	if _, err := q.Get(ctx, thread, id); err != nil {
		return err
	}
	return fmt.Errorf("run %s %w", id, ErrEnded)
}

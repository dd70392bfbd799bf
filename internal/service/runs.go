package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// Runs are the runs of the threads that a client may see, whoever started them.
type Runs struct{ threads Threads }

func (r Runs) queue() *queue.Queue { return r.threads.service.queue }

// NewThreadID returns the id of a thread that a server makes. It sorts by time,
// so that new threads are stored side by side.
func NewThreadID() string { return uuid.Must(uuid.NewV7()).String() }

// ThreadFor returns the thread for a run to be submitted on, and a new one for
// an empty id. A thread that the run will create has only an id.
func (r Runs) ThreadFor(ctx context.Context, id string, create bool) (engine.Thread, error) {
	if id == "" {
		return engine.Thread{ID: NewThreadID()}, nil
	}
	create = create || r.Pending(id)
	if create && r.threads.endUser != nil {
		thread, free, err := r.threads.claim(ctx, id)
		if free {
			return engine.Thread{ID: id}, engine.Target{Thread: id}.Check()
		}
		return thread, err
	}
	thread, err := r.threads.Get(ctx, id)
	if create && errors.Is(err, store.ErrNotFound) {
		return engine.Thread{ID: id}, engine.Target{Thread: id}.Check()
	}
	return thread, err
}

// Submit queues a run, unless the engine is sure to refuse it. From then on it
// survives the process. Its events are kept only if it is watched.
func (r Runs) Submit(ctx context.Context, flow *catalog.Flow, thread engine.Thread, record queue.Record, watched bool) (*queue.Run, error) {
	u := r.threads.endUser
	var err error
	if u != nil {
		if record, err = u.admit(ctx, flow.Graph, thread, record); err != nil {
			return nil, err
		}
	}
	err = r.threads.checkOwner(thread.ID, record.User)
	if err == nil && r.threads.user != "" && thread.User == "" {
		_, err = r.threads.queued(ctx, thread.ID)
	}
	record.Thread, record.Flow, record.User = thread.ID, flow.Graph.Name, cmp.Or(r.threads.user, record.User, thread.User, memory.OwnUser(thread.ID))
	record.Request.NewThread = thread.CreatedAt.IsZero()
	input, options := record.Input()
	if thread.Head == "" && !r.Pending(thread.ID) {
		input.Thread = "" // so that required fields are asked for
	}
	if err = cmp.Or(err, thread.CheckOwner(record.Flow, record.User), flow.Graph.Check(input, options)); err != nil {
		return nil, err
	}
	if u == nil {
		return r.queue().Submit(ctx, record, watched)
	}
	if err := u.check(ctx, flow.Graph, thread, input); err != nil {
		return nil, err
	}
	run, err := r.queue().Submit(ctx, record, watched)
	return r.threads.visibleRun(run), hide(thread.ID, err)
}

// Get returns a run, or store.ErrNotFound.
func (r Runs) Get(ctx context.Context, thread, id string) (queue.Record, error) {
	record, err := r.own(ctx, thread, id)
	if err != nil {
		return queue.Record{}, err
	}
	return r.threads.visibleRecords(record)[0], nil
}

// own returns a run of the client's as it is stored.
func (r Runs) own(ctx context.Context, thread, id string) (queue.Record, error) {
	record, err := r.queue().Get(ctx, thread, id)
	if err = cmp.Or(err, r.threads.checkOwner(thread, record.User)); r.threads.endUser != nil && errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("run %q of thread %q was %w", id, thread, store.ErrNotFound) // in the same words whether it is another's or not there
	}
	return record, err
}

// authorize spares the operator the read.
func (r Runs) authorize(ctx context.Context, thread, id string) (err error) {
	if r.threads.user != "" {
		_, err = r.own(ctx, thread, id)
	}
	return err
}

// toChange keeps an end user from stopping or hiding what the operator does on their thread.
func (r Runs) toChange(ctx context.Context, thread, id string) (queue.Record, error) {
	record, err := r.own(ctx, thread, id)
	if err == nil && r.threads.endUser != nil && record.IsOperators() {
		err = engine.Forbiddenf("the run %s is the operator's", id)
	}
	return record, err
}

// List returns at least a thread's latest runs, or for 0 all, the newest first.
func (r Runs) List(ctx context.Context, thread string, latest int) ([]queue.Record, error) {
	records, err := r.queue().List(ctx, thread, latest)
	records = slices.DeleteFunc(records, func(record queue.Record) bool { return r.threads.checkOwner(thread, record.User) != nil })
	if err == nil && len(records) == 0 {
		_, err = r.threads.Get(ctx, thread)
	}
	return r.threads.visibleRecords(records...), err
}

// Live returns a run whose events this process has, or nil.
func (r Runs) Live(thread, id string) *queue.Run {
	if run := r.queue().Live(thread, id); run != nil && r.threads.checkOwner(thread, run.User) == nil {
		return r.threads.visibleRun(run)
	}
	return nil
}

// Join waits for a run to end, in whichever process.
func (r Runs) Join(ctx context.Context, thread, id string) (queue.Outcome, error) {
	if err := r.authorize(ctx, thread, id); err != nil {
		return queue.Outcome{}, err
	}
	outcome, err := r.queue().Join(ctx, thread, id)
	if r.threads.endUser != nil {
		outcome = r.threads.service.viewOf(outcome.Flow).Outcome(outcome)
	}
	return outcome, err
}

// Cancel stops a queued run for good.
func (r Runs) Cancel(ctx context.Context, thread, id string) error {
	if r.threads.user != "" {
		if _, err := r.toChange(ctx, thread, id); err != nil {
			return err
		}
	}
	return r.queue().Cancel(ctx, thread, id)
}

// Delete takes a run that has ended off its thread's list.
func (r Runs) Delete(ctx context.Context, thread, id string) error {
	record, err := r.toChange(ctx, thread, id)
	if err != nil {
		return err
	}
	return r.queue().Delete(ctx, record)
}

// Pending reports whether this process has a queued run of the thread, which
// may have yet to create it.
func (r Runs) Pending(thread string) bool {
	owner, has := r.queue().OwnerOf(thread)
	return has && r.threads.checkOwner(thread, owner) == nil
}

// Busy tells which threads have queued runs on any server: of all, or of just the one named.
func (r Runs) Busy(ctx context.Context, thread string) (map[string]bool, error) {
	owners, err := r.queue().Busy(ctx, thread)
	busy := map[string]bool{}
	for thread, owner := range owners {
		if r.threads.checkOwner(thread, owner) == nil {
			busy[thread] = true
		}
	}
	return busy, err
}

// RequireIdle returns queue.ErrBusy if any process has a run on the thread.
func (r Runs) RequireIdle(ctx context.Context, thread string) error {
	if r.threads.endUser != nil {
		if _, err := r.threads.Get(ctx, thread); err != nil {
			return err
		}
	}
	return r.queue().RequireIdle(ctx, thread)
}

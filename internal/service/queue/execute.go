package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// A Run is one that this server has, waiting or under way.
type Run struct {
	Record // as it was accepted
	Feed   *Feed

	source  *Run // see Through
	watched bool
	ctx     context.Context
	cancel  context.CancelCauseFunc
	started atomic.Bool
	done    chan struct{}
	outcome Outcome
}

// A View is what of a run someone may see.
type View interface {
	Record(Record) Record
	Outcome(Outcome) Outcome
	Event(engine.Event) (_ engine.Event, visible bool)
}

// Through returns a Run whose record, feed and outcome have passed through a view.
func (r *Run) Through(view View) *Run {
	return &Run{Record: view.Record(r.Record), Feed: &Feed{source: r.Feed, view: view}, source: r}
}

// Wait returns the run's outcome, unless ctx ends first.
func (r *Run) Wait(ctx context.Context) (Outcome, error) {
	if r.source != nil {
		outcome, err := r.source.Wait(ctx)
		return r.Feed.view.Outcome(outcome), err
	}
	select {
	case <-r.done:
		return r.outcome, nil
	case <-ctx.Done():
		return Outcome{}, ctx.Err()
	}
}

// Input returns the run's request as the engine takes it.
func (r *Record) Input() (engine.Input, engine.Options) {
	ask := r.Request
	return engine.Input{
		Target: engine.Target{Thread: r.Thread, User: r.User, At: ask.At}, Edits: engine.Edits{Set: ask.Set, Writes: ask.Writes},
		Message: ask.Message, Attach: ask.Attach, Vars: ask.Vars, Queued: ask.Queued, Continue: ask.Continue, Answers: ask.Answers,
		Turn: ask.Turn, PreviousTurn: ask.PreviousTurn, EndUser: r.EndUser,
	}, engine.Options{Key: r.ID, PauseBefore: ask.PauseBefore, MaxSteps: ask.MaxSteps, FromModel: ask.FromModel}
}

func (q *Queue) execute(run *Run) {
	outcome := Outcome{Record: run.Record}
	if !run.Status.Ended() { // else only its temporary thread was left
		result, err := q.callInOrder(run)
		outcome = outcomeOf(run, result, err)
	}
	if outcome.Status.Ended() {
		if err := retryOnOutage(q.ctx, func() error { return q.recordEnd(outcome) }); err != nil {
			// It stays open, so it is adopted again, and then found to have ended.
			q.config.Log.Error("the end of a run was not recorded", "run", run.ID, "thread", run.Thread, "error", err)
		}
		q.config.OnEnd(outcome)
	}
	q.finish(run, outcome)
}

// awaitEarlier waits for the thread's earlier runs, on any server. The thread's
// lock would not do: it is free while a dead server's run awaits adoption, and
// starting then would cancel that run.
func (q *Queue) awaitEarlier(run *Run) error {
	for {
		var ended <-chan struct{}
		var again <-chan time.Time
		if runs := q.runsOf(run.Thread); runs[0] != run {
			ended = runs[slices.Index(runs, run)-1].done
		} else if ahead, err := q.records.hasEarlier(run.ctx, &run.Record); ahead {
			again = time.After(pollInterval)
		} else {
			return err
		}
		select {
		case <-ended:
		case <-again:
		case <-run.ctx.Done():
			return run.ctx.Err()
		}
	}
}

func (q *Queue) callInOrder(run *Run) (result *engine.Result, err error) {
	if err := retryOnOutage(run.ctx, func() error { return q.awaitEarlier(run) }); err != nil {
		return nil, err
	}
	waited := run.Request.Queued || len(q.slots) == cap(q.slots)
	select {
	case q.slots <- struct{}{}:
		defer func() { <-q.slots }()
	case <-run.ctx.Done():
		return nil, run.ctx.Err()
	}
	if err := run.ctx.Err(); err != nil {
		return nil, err
	}
	run.started.Store(true)
	err = retryOnOutage(run.ctx, func() (err error) {
		if waited {
			if result, err = nil, q.checkNotDeleted(run); err != nil {
				return err
			}
		}
		waited = true
		if result, err = q.call(run); err == nil && errors.Is(result.Failure, store.ErrUnusable) {
			return fmt.Errorf("%w: %w", store.ErrUnusable, result.Failure)
		}
		return err
	})
	return result, err
}

// checkNotDeleted refuses a run that would bring back what the command line has erased or
// deleted since it was accepted. One that another server has ended during an outage
// may go on: its key makes the call return the same result.
func (q *Queue) checkNotDeleted(run *Run) error {
	stored, err := q.Get(run.ctx, run.Thread, run.ID)
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = fmt.Errorf("the run was erased, so its record was %w", store.ErrNotFound)
	case err != nil:
	case stored.Status == Interrupted:
		err = engine.ErrCancelled
	case !run.Request.NewThread:
		_, err = q.threads.Get(run.ctx, run.Thread)
	}
	return err
}

func (q *Queue) call(run *Run) (_ *engine.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	flow, err := q.config.Flows.Hold(run.Flow)
	if err != nil {
		return nil, err
	}
	defer flow.Release()
	input, options := run.Input()
	options.Trace = q.config.Trace
	if run.watched {
		options.Observe = run.Feed.add
	}
	return flow.Runner.Start(run.ctx, input, options)
}

// retryOnOutage repeats work while the database cannot be used, for about half a
// minute of pauses. It counts tries and not time, since the work may be a long run.
func retryOnOutage(ctx context.Context, work func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 125 * time.Millisecond, Multiplier: 2, MaxInterval: 16 * time.Second}
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := work()
		if !errors.Is(err, store.ErrUnusable) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(9), backoff.WithMaxElapsedTime(0))
	return err
}

// An Outcome is how a run ended. If the server had to give the run up, its
// Status is still Pending, with a Failure of the kind Unavailable.
type Outcome struct {
	Record
	Result *engine.Result // nil if it never started
	Denial error          // if an end user's request was refused as such, once its turn had come
}

func outcomeOf(run *Run, result *engine.Result, err error) Outcome {
	o := Outcome{Record: run.Record, Result: result}
	o.Status, o.UpdatedAt = Error, now()
	if result != nil {
		o.Checkpoint = result.Checkpoint
	}
	cause := context.Cause(run.ctx)
	switch cutShort := err != nil || result.Status == engine.Unfinished; {
	case cutShort && errors.Is(cause, ErrStopping):
		o.Status, o.Failure = Pending, &Failure{Unavailable, "the server is stopping; the run goes on when a server is back"}
	case cutShort && cause != nil, errors.Is(err, engine.ErrCancelled):
		o.Status = Interrupted
	case errors.Is(err, engine.ErrRefused), errors.Is(err, store.ErrNotFound):
		o.Failure = &Failure{Refused, err.Error()}
		if errors.Is(err, engine.ErrForbidden) || errors.Is(err, engine.ErrOperatorsTurn) {
			o.Denial = err
		}
	case err != nil:
		o.Failure = &Failure{"error", err.Error()}
	default:
		o.Status, o.Failure = statusOf(result.Status, result.Failure)
	}
	return o
}

// hasOwnRun reports whether the record of a run in the thread says all that the
// request's does. It does not if the request was refused, went on with an earlier
// run, left its run open for a later request, or came with settings of its own.
func (o Outcome) hasOwnRun() bool {
	return o.Status == Success && o.Result != nil && o.Result.Run == o.ID && o.Result.Status == engine.Done &&
		len(o.Metadata) == 0 && cmp.Or(o.Strategy, Enqueue) == Enqueue
}

// recordEnd closes a request. A temporary thread is what makes its run safe to
// repeat, so the end is noted before the thread goes.
func (q *Queue) recordEnd(o Outcome) error {
	ctx := context.WithoutCancel(q.ctx)
	if !o.Request.Temporary {
		return q.records.end(ctx, o.Record, !o.hasOwnRun())
	}
	if _, err := q.records.update(ctx, &o.Record, func(stored *Record) { stored.Status = o.Status }); err != nil {
		return err
	}
	return q.config.RemoveThread(ctx, o.Thread, memory.OwnUser(o.Thread))
}

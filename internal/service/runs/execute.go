package runs

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// A Run is one that this server has, waiting or under way.
type Run struct {
	Record // as it was accepted
	Feed   Feed

	watched bool
	ctx     context.Context
	cancel  context.CancelCauseFunc
	started atomic.Bool
	done    chan struct{}
	outcome Outcome
}

// An Outcome is how a run ended. If the server had to give the run up, its
// Status is still Pending, with a Failure of the kind Unavailable.
type Outcome struct {
	Record
	Result *engine.Result // nil if it never started
}

// Wait returns the run's outcome, unless ctx ends first.
func (r *Run) Wait(ctx context.Context) (Outcome, error) {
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
		Message: ask.Message, Vars: ask.Vars, Queued: ask.Queued, Continue: ask.Continue, Answers: ask.Answers,
		Turn: ask.Turn, PreviousTurn: ask.PreviousTurn,
	}, engine.Options{Key: r.ID, PauseBefore: ask.PauseBefore, MaxSteps: ask.MaxSteps}
}

func (q *Queue) execute(run *Run) {
	outcome := Outcome{Record: run.Record}
	if !run.Status.Ended() { // else only its temporary thread was left
		result, err := q.callInTurn(run)
		outcome = judge(run, result, err)
	}
	if outcome.Status.Ended() {
		if err := persist(q.ctx, func() error { return q.conclude(outcome.Record) }); err != nil {
			// It stays open, so it is adopted again, and then found to have ended.
			q.config.Log.Error("the end of a run was not recorded", "run", run.ID, "thread", run.Thread, "error", err)
		}
		q.config.OnEnd(outcome)
	}
	q.leave(run, outcome)
}

// awaitEarlier waits for the thread's earlier runs, on any server. The thread's
// lock would not do: it is free while a dead server's run awaits adoption, and
// starting then would cancel that run.
func (q *Queue) awaitEarlier(run *Run) error {
	for {
		var ended <-chan struct{}
		var again <-chan time.Time
		if earlier := q.before(run); earlier != nil {
			ended = earlier.done
		} else if ahead, err := q.ledger.hasEarlier(run.ctx, &run.Record); ahead {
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

func (q *Queue) callInTurn(run *Run) (result *engine.Result, err error) {
	if err := persist(run.ctx, func() error { return q.awaitEarlier(run) }); err != nil {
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
	err = persist(run.ctx, func() (err error) {
		if waited {
			if result, err = nil, q.checkWanted(run); err != nil {
				return err
			}
		}
		waited = true
		if result, err = q.call(run); err == nil && result.Failure != nil && result.Failure.Kind == "store" {
			return fmt.Errorf("%w: %w", store.ErrUnusable, result.Failure)
		}
		return err
	})
	return result, err
}

// checkWanted refuses a run that would bring back what the command line has erased or
// deleted since it was accepted. One that another server has ended during an outage
// may go on: its key makes the call return the same result.
func (q *Queue) checkWanted(run *Run) error {
	stored, err := q.ledger.read(run.ctx, 1, ofRun(tableOpen, &run.Record), ofRun(tableEnded, &run.Record))
	switch {
	case err != nil:
	case len(stored) == 0:
		err = fmt.Errorf("the run was erased, so its record was %w", store.ErrNotFound)
	case stored[0].Status == Interrupted:
		err = engine.ErrCancelled
	case !run.Request.NewThread:
		_, err = q.threads.Get(run.ctx, run.Thread)
	}
	return err
}

// persist repeats work while the database is out of reach, for about half a minute.
func persist(ctx context.Context, work func() error) error {
	const firstPause, lastPause = 125 * time.Millisecond, 16 * time.Second
	for pause := firstPause; ; pause *= 2 {
		err := work()
		if !errors.Is(err, store.ErrUnusable) || pause > lastPause {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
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
	if input.Continue && len(input.Writes) == 0 {
		return flow.Runner.Resume(run.ctx, input.Target, input.Answers, options)
	}
	return flow.Runner.Start(run.ctx, input, options)
}

func judge(run *Run, result *engine.Result, err error) Outcome {
	o := Outcome{Record: run.Record, Result: result}
	o.Status, o.UpdatedAt = Error, now()
	if result != nil {
		o.Checkpoint = result.Checkpoint
	}
	cause := context.Cause(run.ctx)
	switch cutShort := err != nil || result.Status == engine.Unfinished; {
	case cutShort && errors.Is(cause, ErrStopping):
		o.Status, o.Failure = Pending, &Failure{Unavailable, "the server is stopping; the run goes on when a server is back"}
	case cutShort && cause != nil, errors.Is(err, engine.ErrCancelled), err == nil && result.Status == engine.Cancelled:
		o.Status = Interrupted
	case errors.Is(err, engine.ErrRefused), errors.Is(err, store.ErrNotFound):
		o.Failure = &Failure{Refused, err.Error()}
	case err != nil:
		o.Failure = &Failure{"error", err.Error()}
	case result.Failure != nil:
		o.Failure = &Failure{result.Failure.Kind, result.Failure.Error()}
	case cutShort:
		o.Failure = &Failure{"error", "the run was cut short; a run with no input goes on with it"}
	default:
		o.Status = Success
	}
	return o
}

// conclude records a run's end. A temporary thread is what makes its run safe
// to repeat, so the end is noted before the thread goes.
func (q *Queue) conclude(r Record) error {
	ctx := context.WithoutCancel(q.ctx)
	if !r.Request.Temporary {
		return q.ledger.end(ctx, r)
	}
	_, err := q.ledger.amend(ctx, &r, func(stored *Record) bool {
		stored.Status = r.Status
		return true
	})
	if err != nil {
		return err
	}
	return q.remove(ctx, r.Thread, memory.OwnUser(r.Thread))
}

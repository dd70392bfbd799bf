package queue

import (
	"cmp"
	"context"
	"errors"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// An Outcome is how a run ended. If the server had to give the run up, its
// Status is still Pending, with a Failure of the kind Unavailable.
type Outcome struct {
	Record
	Result *engine.Result // nil if it never started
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

package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/text/answer"
)

// serve gives a job its result, unless the batch has stopped.
func (b *batch) serve(ctx context.Context, j *job, t *thread) {
	var err error
	switch r := j.saved; {
	case b.stopped.Err() != nil:
	case r != nil && r.erased(), t.erased:
		t.erased = true
		j.conclude(engine.Cancelled, "its user was erased")
	case r != nil && r.started:
		err = b.recall(ctx, j, t)
	default:
		err = b.begin(ctx, j, t)
	}
	if errors.Is(err, store.ErrUnusable) {
		b.stop(err)
	}
	if err != nil && b.stopped.Err() == nil {
		b.fail(j, err)
	}
}

func (b *batch) fail(j *job, err error) {
	j.conclude(engine.Failed, fmt.Sprintf("%s:%d: %v", b.Name, j.number, err))
}

// conclude gives the job a result that no run made.
func (j *job) conclude(status engine.Status, why string) {
	j.result = new(report.OfResult(&engine.Result{
		Thread: j.input.Thread, User: j.input.User, Status: status, Failure: &engine.Failure{Message: why},
	}))
}

// recall serves a line that an earlier try started.
func (b *batch) recall(ctx context.Context, j *job, t *thread) error {
	r := j.saved
	j.input.Thread, j.input.User = r.Thread, r.user
	if r.ended() {
		return b.printSaved(ctx, j)
	}
	status, err := b.statusOf(ctx, r)
	if err == nil && status == engine.Failed {
		status, err = b.acceptDenial(ctx, r.Thread)
	}
	switch {
	case err != nil:
		t.held = true
		return err
	case status == "":
		j.conclude(engine.Cancelled, "its run was deleted before it ended")
		return nil
	case r.Result == nil, r == t.latest && !r.tried:
		if err = b.run(ctx, j, t, r); errors.Is(err, engine.ErrRefused) {
			err = fmt.Errorf("%w (undo that edit of the flow, or change the line to start it afresh)", err)
		}
		return err
	}
	// A later line has answered it, or taken its place.
	if j.open = isOpen(status); !j.open && (status == engine.Cancelled || !r.waited()) {
		r.Result.Status, r.Result.Error, r.Result.Questions = status, nil, []report.Question{}
	}
	return b.printSaved(ctx, j)
}

// acceptDenial ends a failed run if a person's no has failed it, which resuming would ask for again.
func (b *batch) acceptDenial(ctx context.Context, thread string) (engine.Status, error) {
	head, err := engine.NewThreads(b.Store).Show(ctx, thread, "")
	if err != nil || !isDenial(head) {
		return engine.Failed, err
	}
	return engine.Cancelled, b.cancel(ctx, thread)
}

func (b *batch) cancel(ctx context.Context, thread string) error {
	_, err := engine.NewRunner(b.Graph, b.Store).Cancel(ctx, engine.Target{Thread: thread}, engine.Options{})
	return err
}

func isDenial(r *engine.Result) bool { return r.Status == engine.Failed && r.Failure.Kind == "denied" }

func (b *batch) printSaved(ctx context.Context, j *job) error {
	j.result = new(*j.saved.Result)
	if !b.WithState || j.result.Checkpoint == "" {
		return nil
	}
	then, err := engine.NewThreads(b.Store).Show(ctx, j.result.Thread, j.result.Checkpoint)
	if err == nil {
		j.result.State = then.State
	} else if errors.Is(err, store.ErrNotFound) {
		return nil // it was pruned or deleted since
	}
	return err
}

// begin serves a line that has never started.
func (b *batch) begin(ctx context.Context, j *job, t *thread) (err error) {
	if before := t.latest; before != nil && before.started && !before.ended() && !before.tried && !t.held {
		if err := b.makeWay(ctx, j, t); err != nil {
			t.held = true
			return err
		}
	}
	if t.held {
		j.conclude(Pending, "an earlier line of its thread has not ended")
		return nil
	}
	r := j.record // a saved one keeps its key, since its request may be on its way to a worker
	if j.input.Thread != "" {
		if r.user, err = b.userOf(ctx, j.input.Target); err != nil {
			return err
		}
		if r.BegunAt = time.Now(); t.latest != nil && !r.BegunAt.After(t.latest.BegunAt) {
			r.BegunAt = t.latest.BegunAt.Add(1) // the clock was set back
		}
		j.noted = b.records.add(r)
	}
	if j.noted != nil {
		if err := j.noted.wait(); err != nil {
			return err
		}
	}
	return b.run(ctx, j, t, r)
}

// userOf gives a thread that nobody owns a memory of its own.
func (b *batch) userOf(ctx context.Context, given engine.Target) (string, error) {
	if given.User != "" {
		return given.User, nil
	}
	existing, err := engine.NewThreads(b.Store).Get(ctx, given.Thread)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return cmp.Or(existing.User, memory.OwnUser(given.Thread)), err
}

// makeWay is for a new line whose thread was left open by a line that has not
// come up yet, because the input was edited.
func (b *batch) makeWay(ctx context.Context, j *job, t *thread) error {
	before := t.latest
	status, err := b.statusOf(ctx, before)
	if err != nil || !isOpen(status) {
		return err
	}
	if b.ahead[before.Line] { // further down: it must neither be answered nor cancelled
		earlier := &job{input: b.Shared}
		err = b.run(ctx, earlier, t, before)
		t.held = earlier.open
		return err
	}
	head, err := engine.NewThreads(b.Store).Show(ctx, before.Thread, "")
	if err != nil || len(head.Questions) == 0 {
		return err
	}
	// It is gone, so this line is its correction or else its answer. A pipe
	// usually brings answers; in a file only a yes or no is surely one.
	_, _, notApproval := answer.Approval(j.input.Message)
	j.input.Queued = notApproval != nil && (b.Copy != nil || head.Questions[0].Tool != "")
	t.held = holdsThread(head)
	return nil
}

// run starts a line's request, or finishes it.
func (b *batch) run(ctx context.Context, j *job, t *thread, r *record) error {
	input, options := j.input, b.Options
	input.Thread, input.User, options.Key = r.Thread, r.user, r.Key
	result, err := b.Runner.Start(ctx, input, options)
	if err != nil {
		if errors.Is(err, engine.ErrRefused) && !r.started {
			b.records.drop(r.place)
			return err
		}
		t.held = true
		return err
	}
	shown := report.OfResult(result)
	if earlier := r.Result; earlier != nil {
		shown.Path, shown.Usage = append(earlier.Path, shown.Path...), earlier.Usage.Plus(shown.Usage)
	}
	kept := shown
	kept.State = nil
	if j.result, j.open = &kept, isOpen(result.Status); b.WithState {
		j.result = &shown
	}
	if r.Result, r.tried = &kept, true; !r.started {
		r.started, t.latest = true, r
	}
	t.held = t.held || holdsThread(result)
	b.records.update(r) // if a kill comes first, the key gives the result again
	return nil
}

// holdsThread reports a run that the thread's next line would harm. It would
// cancel one that can be resumed, or answer a question that its writer never foresaw.
func holdsThread(r *engine.Result) bool {
	return r.Status == engine.Unfinished || r.Status == engine.Failed && !isDenial(r) ||
		slices.ContainsFunc(r.Questions, func(q engine.Question) bool { return q.Uncertain })
}

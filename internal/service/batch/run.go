package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/text/answer"
)

// runJob gives a job its result, unless the batch has stopped.
func (b *batch) runJob(ctx context.Context, j *job, t *thread) {
	var err error
	switch r := j.saved; {
	case b.stopped.Err() != nil:
	case r != nil && r.erased(), t.erased:
		t.erased = true
		j.endWithoutRun(engine.Cancelled, "its user was erased")
	case r != nil && r.started:
		err = b.continueJob(ctx, j, t)
	default:
		err = b.startJob(ctx, j, t)
	}
	if errors.Is(err, store.ErrUnusable) {
		b.stop(err)
	} else if ctx.Err() != nil { // a run can see that before it has reached b.stopped
		b.stop(context.Cause(ctx))
	}
	if err != nil && b.stopped.Err() == nil {
		j.fail(err)
	}
}

func (j *job) fail(err error) {
	place := j.source + ": "
	j.endWithoutRun(engine.Failed, place+strings.TrimPrefix(err.Error(), place)) // a file's error names it already
}

// endWithoutRun gives the job a result that no run made.
func (j *job) endWithoutRun(status engine.Status, why string) {
	j.result = &engine.Result{Thread: j.input.Thread, User: j.input.User, Status: status, Failure: &engine.Failure{Message: why}}
}

// continueJob handles a line that an earlier attempt started.
func (b *batch) continueJob(ctx context.Context, j *job, t *thread) error {
	r := j.saved
	j.input.Thread, j.input.User = r.Thread, r.user
	if r.ended() {
		return b.printSaved(ctx, j)
	}
	status, err := b.threadStore.StatusByKey(ctx, r.Thread, r.Key)
	if err == nil && status == engine.Failed {
		status, err = b.acceptDenial(ctx, r.Thread)
	}
	switch {
	case err != nil:
		t.blocked = true
		return err
	case status == "":
		j.endWithoutRun(engine.Cancelled, "its run was deleted before it ended")
		return nil
	case r.Result == nil, r == t.latest && !r.tried:
		if err = b.run(ctx, j, t, r); errors.Is(err, engine.ErrRefused) {
			err = fmt.Errorf("%w (undo that edit of the flow, or change the line to start it afresh)", err)
		}
		return err
	}
	// A later line has answered it, or taken its place.
	if j.open = isOpen(status); !j.open && (status == engine.Cancelled || !r.waited()) {
		r.Result.Status, r.Result.Failure, r.Result.Questions = status, nil, nil
	}
	return b.printSaved(ctx, j)
}

// acceptDenial cancels a run that failed because its approval was refused, since resuming would ask again.
func (b *batch) acceptDenial(ctx context.Context, thread string) (engine.Status, error) {
	head, err := b.threadStore.Show(ctx, thread, "")
	if err != nil || !isDenial(head) {
		return engine.Failed, err
	}
	return engine.Cancelled, b.cancel(ctx, thread)
}

func (b *batch) cancel(ctx context.Context, thread string) error {
	_, err := engine.NewRunner(b.graph, b.store).Cancel(ctx, engine.Target{Thread: thread}, engine.Options{})
	return err
}

func isDenial(r *engine.Result) bool { return errors.Is(r.Failure, engine.ErrDenied) }

func (b *batch) printSaved(ctx context.Context, j *job) error {
	j.result = new(*j.saved.Result)
	if !b.WithState || j.result.Checkpoint == "" {
		return nil
	}
	then, err := b.threadStore.Show(ctx, j.result.Thread, j.result.Checkpoint)
	if err == nil {
		j.result.State = then.State
	} else if errors.Is(err, store.ErrNotFound) {
		return nil // it was pruned or deleted since
	}
	return err
}

// startJob handles a line that has never started.
func (b *batch) startJob(ctx context.Context, j *job, t *thread) (err error) {
	if before := t.latest; before != nil && before.started && !before.ended() && !before.tried && !t.blocked {
		if err := b.settleOpenRun(ctx, j, t); err != nil {
			t.blocked = true
			return err
		}
	}
	if t.blocked {
		j.endWithoutRun(Pending, "an earlier line of its thread has not ended")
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
		j.recordCommit = b.records.add(r)
	}
	if j.recordCommit != nil {
		if err := j.recordCommit.wait(); err != nil {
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
	existing, err := b.threadStore.Get(ctx, given.Thread)
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return cmp.Or(existing.User, memory.OwnUser(given.Thread)), err
}

// settleOpenRun is for a new line whose thread was left open by a line that has not
// come up yet, because the input was edited.
func (b *batch) settleOpenRun(ctx context.Context, j *job, t *thread) error {
	before := t.latest
	status, err := b.threadStore.StatusByKey(ctx, before.Thread, before.Key)
	if err != nil || !isOpen(status) {
		return err
	}
	if b.inFile[before.Line] { // further down: it must neither be answered nor cancelled
		earlier := &job{input: b.Shared}
		err = b.run(ctx, earlier, t, before)
		t.blocked = earlier.open
		return err
	}
	head, err := b.threadStore.Show(ctx, before.Thread, "")
	if err != nil || len(head.Questions) == 0 {
		return err
	}
	// It is gone, so this line is its correction or else its answer. A pipe
	// usually brings answers; in a file only a yes or no is surely one.
	_, _, notApproval := answer.Approval(j.input.Message)
	j.input.Queued = notApproval != nil && (!b.Source.piped || head.Questions[0].Tool != "")
	t.blocked = blocksThread(head)
	return nil
}

// run starts a line's request, or finishes it.
func (b *batch) run(ctx context.Context, j *job, t *thread, r *record) error {
	input, options := j.input, b.Options
	input.Thread, input.User, options.Key = r.Thread, r.user, r.Key
	if err := loadFiles(&input, j.files); err != nil {
		t.blocked = true
		return err
	}
	var result *engine.Result
	path, err := b.pathSoFar(ctx, r.Result)
	if err == nil {
		result, err = b.runner.Start(ctx, input, options)
	}
	if err != nil {
		if errors.Is(err, engine.ErrRefused) && !r.started {
			b.records.drop(r.itemKey)
			return err
		}
		t.blocked = true
		return err
	}
	if earlier := r.Result; earlier != nil {
		result.Path = append(path, result.Path...)
		result.Usage.Add(earlier.Usage)
	}
	kept := *result
	kept.State, kept.Vars = nil, nil
	if j.result, j.open = &kept, isOpen(result.Status); b.WithState {
		j.result = result
	}
	if r.Result, r.tried = &kept, true; !r.started {
		r.started, t.latest = true, r
	}
	t.blocked = t.blocked || blocksThread(result)
	b.records.update(r) // if a kill comes first, the key gives the result again
	return nil
}

// pathSoFar returns the path of a line's earlier result, and of the steps that its
// run has taken since outside the batch, as under graphrun resume.
func (b *batch) pathSoFar(ctx context.Context, earlier *engine.Result) ([]string, error) {
	if earlier == nil {
		return nil, nil
	}
	steps, err := b.stepsSince(ctx, earlier)
	if errors.Is(err, store.ErrNotFound) { // the run was begun in format 1, or pruned
		err = nil
	}
	if len(steps) > 0 && earlier.Status != engine.Paused { // the path already ends with what had begun of the first
		begun := earlier.Path[max(len(earlier.Path)-len(earlier.Next), 0):]
		steps[0] = slices.DeleteFunc(steps[0], func(node string) bool { return slices.Contains(begun, node) })
	}
	return append(earlier.Path, slices.Concat(steps...)...), err
}

// stepsSince returns the nodes of each step after a result, including one that waits now.
func (b *batch) stepsSince(ctx context.Context, earlier *engine.Result) (steps [][]string, err error) {
	run, err := b.threadStore.Run(ctx, earlier.Thread, earlier.Run)
	if err != nil || run.Checkpoint == earlier.Checkpoint && run.Status == earlier.Status {
		return nil, err
	}
	history, err := b.threadStore.History(ctx, earlier.Thread, engine.HistoryFilter{From: run.Checkpoint, WithoutChanges: true})
	for _, c := range slices.Backward(history) {
		if c.ID > earlier.Checkpoint && c.Source == engine.FromStep {
			steps = append(steps, c.Ran())
		}
		if c.ID == run.Checkpoint && run.Status == engine.Waiting {
			steps = append(steps, c.Next)
		}
	}
	return steps, err
}

// blocksThread reports a run that the thread's next line would harm. It would
// cancel one that can be resumed, or answer a question that its writer never foresaw.
func blocksThread(r *engine.Result) bool {
	return r.Status == engine.Unfinished || r.Status == engine.Failed && !isDenial(r) ||
		slices.ContainsFunc(r.Questions, func(q engine.Question) bool { return q.Uncertain })
}

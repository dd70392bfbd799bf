package engine

import (
	"context"
	"slices"
)

// Resume goes on with a thread's open run, after a question, a pause, a failure
// or a crash. An answer is keyed by its question's id, or by a prefix that fits
// no other, so "" suits a lone question. A run that has ended stays as it is.
func (r *Runner) Resume(ctx context.Context, target Target, answers map[string]string, options Options) (*Result, error) {
	return r.handle(ctx, request{Target: target, serve: func(inv *invocation, branch *branchPoint) error {
		if branch == nil {
			return inv.resume(ctx, nil, answers)
		}
		if err := inv.edit(ctx, branch, nil); err != nil {
			return err
		}
		return inv.rerun(ctx, answers)
	}}, options)
}

// Update edits a thread's state. Its run keeps its place.
func (r *Runner) Update(ctx context.Context, target Target, edits Edits, options Options) (*Result, error) {
	p, err := r.graph.link()
	if err != nil {
		return nil, refuse(err)
	}
	writes, err := p.checkEdits(edits)
	if err != nil {
		return nil, refuse(err)
	}
	return r.handle(ctx, request{Target: target, serve: func(inv *invocation, branch *branchPoint) error {
		if err := inv.edit(ctx, branch, writes); err != nil {
			return err
		}
		return inv.save(ctx)
	}}, options)
}

// Undo takes a thread back to before its latest run, as a new branch.
func (r *Runner) Undo(ctx context.Context, target Target, options Options) (*Result, error) {
	target.At = ""
	return r.handle(ctx, request{Target: target, serve: func(inv *invocation, _ *branchPoint) error {
		var before *branchPoint
		err := viewThread(ctx, r.store, target.Thread, func(v view) (err error) {
			before, err = v.beforeLatestRun()
			return err
		})
		if err == nil {
			err = inv.edit(ctx, before, nil)
		}
		if err != nil {
			return err
		}
		return inv.save(ctx)
	}}, options)
}

func (v view) beforeLatestRun() (*branchPoint, error) {
	var first *Checkpoint
	parent, err := v.walkLine(v.Head, "", func(c *Checkpoint, _ int) bool {
		if c.Source == FromInput {
			first = c
		}
		return first == nil
	})
	switch {
	case err != nil:
		return nil, err
	case first == nil:
		return nil, refusef("thread %q has nothing to undo", v.ID)
	case parent == "" && first.layout == nil: // a true first checkpoint declares the state
		return nil, refusef("the history of thread %q before its latest run was pruned", v.ID)
	case parent == "":
		return &branchPoint{newFrame(), &run{}}, nil
	default:
		return v.branchPoint(parent)
	}
}

func (inv *invocation) resume(ctx context.Context, writes []write, answers map[string]string) error {
	if !inv.run.status.open() && len(answers) == 0 {
		return nil
	}
	if err := inv.answer(answers); err != nil {
		return err
	}
	writes = slices.DeleteFunc(writes, func(w write) bool {
		edits, isEdits := w.value.([]edit)
		return isEdits && len(edits) == 0
	})
	var err error
	if len(writes) > 0 || inv.frame.layout.hash != inv.walk.layout.hash {
		err = inv.edit(ctx, nil, writes)
	}
	if err == nil {
		err = inv.makeReady()
	}
	if err != nil {
		return err
	}
	inv.rememberKey()
	inv.advance(ctx, true)
	return nil
}

// rerun goes on from a new branch. Its questions have to be asked anew before
// they can be answered.
func (inv *invocation) rerun(ctx context.Context, answers map[string]string) error {
	if len(answers) > 0 && len(inv.frame.next) == 0 {
		return refusef("no question follows that checkpoint")
	}
	if err := inv.makeReady(); err != nil {
		return err
	}
	inv.rememberKey()
	inv.advance(ctx, true)
	if len(answers) == 0 {
		return nil
	}
	if err := inv.answer(answers); err != nil {
		inv.emit(Event{Kind: EventNotice, Text: "the answer was not used: " + err.Error()})
		return nil
	}
	inv.said, inv.questions = inv.said[:len(inv.said)-len(inv.questions)], nil
	if last := len(inv.path) - 1; slices.Contains(inv.frame.next, inv.path[last]) {
		inv.path = inv.path[:last] // the node that asked is about to run again, in the same step
	}
	inv.advance(ctx, true)
	return nil
}

// makeReady checks that the graph can take the current run's next step.
func (inv *invocation) makeReady() (err error) {
	if err = inv.walk.checkPending(inv.frame); err != nil {
		return refusef("thread %q cannot go on: %w", inv.header.ID, err)
	}
	if inv.walk.vars, err = inv.walk.bindVars(inv.run.vars); err != nil {
		return refusef("thread %q cannot go on: %w", inv.header.ID, err)
	}
	inv.walk.countVisitsFromZero()
	return nil
}

// edit adds a checkpoint with writes, after the head or else at branch. A
// branch is a run of its own, so that its calls have new idempotency keys.
func (inv *invocation) edit(ctx context.Context, branch *branchPoint, writes []write) error {
	now := inv.now()
	c := &Checkpoint{Source: FromUpdate}
	if branch != nil {
		inv.abandon(ctx)
		*inv.frame = *branch.frame
		next := &run{id: newRunID(), previous: branch.run.previous, flowHash: inv.walk.Hash, vars: branch.run.vars, status: Done, createdAt: now}
		if len(inv.frame.next) > 0 {
			next.status = Paused
		}
		inv.switchRun(next)
		c.run = next.id
	}
	c.Step, c.Next, c.joins = inv.frame.step, inv.frame.next, inv.frame.joins
	if err := inv.walk.prepare(c, writes, hexDigest(inv.header.ID, inv.header.Head), now); err != nil {
		return refusef("thread %q: %w", inv.header.ID, err)
	}
	inv.record(c)
	if branch != nil {
		inv.run.first = c.ID
	}
	return nil
}

// repeat serves a request whose key has been seen before.
func (inv *invocation) repeat(ctx context.Context, servedBy *run) (*Result, error) {
	if servedBy.id != inv.run.id {
		return describe(inv.header, inv.frame, servedBy, &journal{}), nil
	}
	if inv.run.status == Unfinished {
		if err := inv.resume(ctx, nil, nil); err != nil {
			return nil, err
		}
	}
	return inv.result(), nil
}

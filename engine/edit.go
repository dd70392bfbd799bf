package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// ErrStale is in the error for an edit whose [Options.IfHead] is no longer the thread's head.
var ErrStale = errors.New("the thread has changed since it was read")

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
	return r.handle(ctx, request{Target: target, files: inputFilesOf(edits.Uploads, writes), serve: func(inv *invocation, branch *branchPoint) error {
		if err := inv.admitEndUser(&incoming{writes: writes}, Input{Continue: true}); err != nil {
			return err
		}
		if options.IfHead != "" && options.IfHead != inv.header.Head {
			return refuse(fmt.Errorf("%w, so the edit was not saved", ErrStale))
		}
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
		before, err := readThread(ctx, r.store, target.Thread, view.beforeLatestRun)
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
	var last *Checkpoint // to be visited
	err := v.walkAncestors(v.Head, func(c *Checkpoint) bool {
		last = c
		return c.Source != FromInput
	})
	switch {
	case err != nil:
		return nil, err
	case last != nil && last.Parent == "" && !last.IsFirst():
		return nil, refusef("the history of thread %q before its latest run was pruned", v.ID)
	case last == nil || last.Source != FromInput:
		return nil, refusef("thread %q has nothing to undo", v.ID)
	default:
		return v.branchPoint(cmp.Or(last.Parent, Origin))
	}
}

// edit adds a checkpoint with writes, after the head or else at branch.
func (inv *invocation) edit(ctx context.Context, branch *branchPoint, writes []write) error {
	now := inv.now()
	c := &Checkpoint{Source: FromUpdate}
	if branch != nil {
		inv.cancelOpenRun(ctx)
		*inv.state = *branch.state
		inv.switchRun(inv.continuingRun(branch, now))
		c.run = inv.run.id
	}
	c.Step = inv.state.step
	pending, inputID := inv.state.next, inv.inputMessage()
	if len(writes) == 0 && !inv.journal.isEmpty() {
		defer inv.keepCaught(inv.graph.stateSums())
	}
	if err := inv.graph.prepare(c, writes, hexDigest(inv.header.ID, inv.header.Head), now); err != nil {
		return refusef("thread %q: %w", inv.header.ID, err)
	}
	inv.followInput(c, inputID)
	c.Next, c.joins, c.chains = inv.state.next, inv.state.joins, inv.state.chains
	inv.journal.keepNames(c.renamed, pending)
	inv.record(c)
	if branch != nil && inv.run != branch.run {
		inv.run.checkpoint = c.ID
	}
	return nil
}

func (inv *invocation) conversation() []value.Message {
	messages, _ := inv.state.values[inv.graph.Conversation].([]value.Message)
	return messages
}

// inputMessage returns the id of the message that is the run's input, if the conversation has it.
func (inv *invocation) inputMessage() string {
	for _, m := range slices.Backward(inv.conversation()) {
		if m.Role == value.RoleUser && m.Content == inv.state.input {
			return m.ID
		}
	}
	return ""
}

// followInput changes the run's input if the edit c has reworded that message.
func (inv *invocation) followInput(c *Checkpoint, id string) {
	messages := inv.conversation()
	if at := indexOfMessage(messages, id); id != "" && at >= 0 && messages[at].Content != inv.state.input {
		inv.state.input = messages[at].Content
		c.input = new(inv.state.input)
	}
}

// overrideVars changes vars for the rest of an open run. It keeps the others that it has.
func (inv *invocation) overrideVars(vars map[string]any) error {
	if len(vars) == 0 || !inv.run.status.open() {
		return nil
	}
	if err := inv.graph.checkFixed(vars); err != nil {
		return refuse(err)
	}
	merged := map[string]any{}
	maps.Copy(merged, inv.run.vars)
	maps.Copy(merged, vars)
	inv.run.vars, inv.runChanged = merged, true
	return nil
}

// continuingRun returns the run of a branch. A branch with steps left starts a
// new run, so that its calls have new idempotency keys. A branch at the end of a
// run stays in that run, which is then the next run's previous one.
func (inv *invocation) continuingRun(b *branchPoint, now time.Time) *run {
	status := Paused
	if len(b.state.next) == 0 {
		if status = Done; !b.run.status.open() && b.run.id != "" {
			return b.run
		}
	}
	return &run{id: inv.newRunID(), previous: b.run.previous, flowHash: inv.graph.Hash, vars: b.run.vars, budget: b.run.budget, status: status, createdAt: now}
}

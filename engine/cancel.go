package engine

import (
	"context"
	"fmt"
	"slices"
)

// cancelOpenRun cancels the thread's open run, if it has one, to make way for another.
func (inv *invocation) cancelOpenRun(ctx context.Context) {
	if !inv.run.status.open() {
		return
	}
	inv.emit(Event{Kind: EventNotice, Text: fmt.Sprintf("the %s run of thread %s was cancelled", inv.run.status, inv.header.ID)})
	inv.cancelRun(ctx)
}

// cancelRun ends the current run with a checkpoint that has no next nodes.
func (inv *invocation) cancelRun(ctx context.Context) {
	c := inv.salvage(ctx)
	if c == nil {
		c = &Checkpoint{Source: FromUpdate, Step: inv.state.step}
	}
	inv.keepDialogue(c, nil)
	inv.journal.end()
	inv.record(c)
	inv.setStatus(Cancelled, nil)
}

// spokeKey marks a node whose reply the user has seen, in a step that did not end.
func (inv *invocation) spokeKey(node string) string { return digest("spoke", inv.journalName(node)) }

// salvage applies what the pending nodes can write from the journal, if they have
// called a tool or spoken to the user, since that cannot be taken back. It runs
// the nodes with calls forbidden. It returns nil if there is nothing to keep.
func (inv *invocation) salvage(ctx context.Context) *Checkpoint {
	w := &inv.graph
	var active []string
	calledTools := inv.journal.holds(ToolCall)
	inv.journalNames = inv.journal.names()
	for _, stored := range w.state.next {
		name := w.presentName(stored)
		if i, ok := w.nodeIndex[name]; ok && (calledTools && w.Nodes[i].Salvage || inv.journal.get(inv.spokeKey(stored)) != nil) {
			active = append(active, name)
		}
	}
	if len(active) == 0 {
		return nil
	}
	var err error
	if w.vars, err = w.bindVars(inv.run.vars); err == nil && w.isOutdated() {
		err = inv.edit(ctx, nil, nil) // fits the state to the edited flow
	}
	if err != nil {
		inv.emit(Event{Kind: EventNotice, Text: "the cancelled run's results could not be kept: " + err.Error()})
		return nil
	}
	inv.replayOnly = true
	defer func() { inv.replayOnly = false }()

	result := &w.latest
	now := inv.beginStep()
	w.countVisitsFromZero()
	_ = w.execute(context.WithoutCancel(ctx), active, now) // tasks without their results fail, and write nothing
	// After an edit a node may say something new, which nobody has read.
	result.nodes = slices.DeleteFunc(result.nodes, func(n nodeResult) bool { return len(n.writes) == 0 || len(n.effects.said) > 0 })
	for range 2 {
		if len(result.nodes) == 0 {
			break
		}
		if c, err := w.apply(now); err == nil {
			return c
		}
		// The writes conflict. Try again with only those of tool calls, which matter most.
		result.nodes = slices.DeleteFunc(result.nodes, func(n nodeResult) bool { return !w.Nodes[n.index].Salvage })
	}
	return nil
}

// Cancel ends a thread's open run for good. To stop a run that is under way,
// end its context with the cause [ErrCancelled].
func (r *Runner) Cancel(ctx context.Context, target Target, options Options) (*Result, error) {
	target.At = ""
	return r.handle(ctx, request{Target: target, serve: func(inv *invocation, _ *branchPoint) error {
		if inv.run.status.open() {
			inv.cancelRun(ctx)
		}
		return inv.save(ctx)
	}}, options)
}

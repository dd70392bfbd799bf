package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// A Subflow is a graph to run inside a task, on a state of its own.
type Subflow struct {
	Graph *Graph
	With  map[string]any // the first values of its fields
	Quiet bool           // what it says is only returned, not shown to the user
}

// A SubflowResult is how a subflow ended.
type SubflowResult struct {
	State map[string]any
	Reply string

	passed map[string]any // what is left of the values that it was given, after keep_last
}

// RunSubflow runs a graph to its end, or returns ErrWaiting for its questions.
// Its steps leave no checkpoints: they are replayed from the task's journal.
func (t *Task) RunSubflow(ctx context.Context, sub Subflow) (SubflowResult, error) {
	w, err := t.enterSubflow(sub)
	var whole taskEffects
	var passed map[string]any
	if err == nil {
		passed = w.state.declared()
		err = w.runToEnd(ctx, t, &whole, passed)
	}
	result := SubflowResult{Reply: strings.Join(whole.said, "\n\n"), passed: passed}
	if sub.Quiet {
		whole.said = nil
	}
	t.effects.merge(&whole)
	if t.lastCallFailed = err != nil; err != nil {
		return result, err
	}
	if names := w.state.unansweredCalls(); names != nil && w.inv.journal.show(digest("unanswered", w.parentPath)) {
		t.emit(unansweredNotice("the flow "+w.Name, names))
	}
	result.State = w.state.declared()
	return result, nil
}

func (t *Task) enterSubflow(sub Subflow) (*graphRun, error) {
	p, err := sub.Graph.link()
	if err != nil {
		return nil, err
	}
	t.list.journalSlots()
	w := &graphRun{
		program: p, inv: t.graph.inv, state: newThreadState(), parentPath: t.path(), parentIndex: t.nearestIndex(),
		namePrefix: t.name() + "/", quiet: sub.Quiet || t.graph.quiet, fingerprint: t.graph.fingerprint,
	}
	if t.index != NoIndex {
		w.fingerprint += replayFingerprint(fingerprintOf(t.item))
	}
	earlier := t.repeats["subflow"]
	if setKey(&t.repeats, "subflow", earlier+1); earlier > 0 {
		w.parentPath += "+" + strconv.Itoa(earlier)
	}
	if w.vars, err = p.bindVars(nil); err != nil {
		return nil, err
	}
	c := &Checkpoint{Source: FromInput, input: new(t.Input())}
	writes, err := p.checkEdits(Edits{Set: sub.With})
	for i := range writes {
		writes[i].setAuthors(t.node.Name, sub.With[writes[i].field.Name], nil, t.Added(t.graph.Conversation))
	}
	if err == nil {
		err = w.prepare(c, writes, w.inv.uniqueID(w.parentPath+"/"), t.now)
	}
	if err != nil {
		return nil, fmt.Errorf("flow %q: %w", p.Name, failuref(kindType, "%v", err))
	}
	// It is the same run, but the caller's tool calls are for the caller to answer.
	w.state.added[p.Conversation] = slices.DeleteFunc(slices.Clone(t.Added(t.graph.Conversation)),
		func(m value.Message) bool { return len(m.ToolCalls) > 0 })
	err = w.planStart(c, nil, t.now)
	w.state.endCheckpoint(c)
	return w, err
}

func (w *graphRun) runToEnd(ctx context.Context, parent *Task, whole *taskEffects, passed map[string]any) error {
	// A resumed subflow counts from its start, so only a higher limit lets it go on.
	limit := max(cmp.Or(w.MaxSteps, defaultMaxSteps), w.inv.options.MaxSteps)
	for len(w.state.next) > 0 {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if w.state.step >= limit {
			return w.outOfSteps(limit)
		}
		// Time moves only with journalled events, so that a replay sees the same.
		now := parent.now
		if whole.latest.After(now) {
			now = whole.latest.In(now.Location())
		}
		err := w.step(ctx, now)
		whole.merge(&w.latest.effects)
		for i := range w.latest.nodes {
			for _, failure := range w.latest.nodes[i].Caught {
				failure.Node = w.namePrefix + failure.Node
				whole.caughtInside = append(whole.caughtInside, failure)
			}
		}
		if err != nil {
			return err
		}
		for _, c := range w.latest.checkpoint.Changes {
			if dropped, ok := c.Value.(int); ok && c.Op == OpDrop {
				passed[c.Field], _ = dropFirst(passed[c.Field], min(dropped, length(passed[c.Field])))
			}
		}
		w.state.endCheckpoint(w.latest.checkpoint)
		w.fingerprint += w.latest.effects.fingerprint
	}
	return nil
}

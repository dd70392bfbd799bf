package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// A Subflow is a graph to run inside a task, on a state of its own.
type Subflow struct {
	Graph *Graph
	With  map[string]any // the first values of its fields
	Vars  map[string]any // in place of its own
	Quiet bool           // what it says is only returned, not shown to the user
}

// A SubflowResult is how a subflow ended.
type SubflowResult struct {
	State map[string]any
	Reply string

	passed map[string]any  // what is left of the values that it was given, after keep_last
	edited map[string]bool // the fields that it did more to than append
}

// RunSubflow runs a graph to its end, or returns ErrWaiting for its questions.
// Its steps leave no checkpoints: they are replayed from the task's journal.
func (t *Task) RunSubflow(ctx context.Context, sub Subflow) (SubflowResult, error) {
	w, err := t.enterSubflow(sub)
	var whole taskEffects
	var result SubflowResult
	if err == nil {
		result.passed = w.state.declared()
		err = w.runToEnd(ctx, t, &whole, &result)
	}
	result.Reply = strings.Join(whole.said, "\n\n")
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
		program: p, inv: t.graph.inv, state: newThreadState(), parentPath: t.path(), formerParents: t.formerPaths(), parentIndex: t.nearestIndex(),
		namePrefix: t.name() + "/", quiet: sub.Quiet || t.graph.quiet, fingerprint: t.startFingerprint(),
		usage: t.graph.usage, usageValue: t.graph.usageValue, budgeted: t.graph.budgeted,
	}
	if p.Budget != (Budget{}) {
		w.budgeted = append(slices.Clip(w.budgeted), w)
	}
	if w.inv.player != nil {
		w.inv.player.enter(t, w, sub)
	}
	earlier := t.repeats["subflow"]
	if setKey(&t.repeats, "subflow", earlier+1); earlier > 0 {
		w.parentPath += "+" + strconv.Itoa(earlier)
		for i := range w.formerParents {
			w.formerParents[i] += "+" + strconv.Itoa(earlier)
		}
	}
	sub.Vars = p.withClaims(sub.Vars, w.inv.run.claims)
	if w.vars, err = p.bindVars(sub.Vars); err == nil {
		err = p.checkFixed(sub.Vars)
	}
	if err != nil {
		return nil, fmt.Errorf("flow %q: %w", p.Name, failuref(kindType, "%v", err))
	}
	c := &Checkpoint{Source: FromInput, input: new(t.Input())}
	writes, lent, err := t.passIn(p, sub.With)
	if err == nil {
		err = w.prepare(c, writes, w.inv.uniqueID(w.parentPath+"/"), t.now)
	}
	if err != nil {
		return nil, fmt.Errorf("flow %q: %w", p.Name, failuref(kindType, "%v", err))
	}
	maps.Copy(w.state.values, lent)
	// It is the same run, but the caller's tool calls are for the caller to answer.
	w.state.added[p.Conversation] = slices.DeleteFunc(slices.Clone(t.Added(t.graph.Conversation)),
		func(m value.Message) bool { return len(m.ToolCalls) > 0 })
	err = w.planStart(c, nil, t.now)
	w.state.endCheckpoint(c)
	return w, err
}

func (w *graphRun) runToEnd(ctx context.Context, parent *Task, whole *taskEffects, result *SubflowResult) error {
	// A resumed subflow counts from its start, so only a higher limit lets it go on.
	limit := max(cmp.Or(w.MaxSteps, defaultMaxSteps), w.inv.options.MaxSteps)
	for steps := 0; len(w.state.next) > 0; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := w.countStep(&steps, limit); err != nil {
			return err
		}
		// Time moves only with journalled events, so that a replay sees the same.
		now := parent.now
		if whole.latest.After(now) {
			now = whole.latest.In(now.Location())
		}
		err := w.step(ctx, now)
		if len(w.latest.effects.settled) > 0 { // so are the replies that led to it
			whole.settle(0)
		}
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
		result.note(w.latest.checkpoint)
		w.state.endCheckpoint(w.latest.checkpoint)
		w.fingerprint += w.latest.effects.fingerprint
	}
	return nil
}

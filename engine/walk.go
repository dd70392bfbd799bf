package engine

import (
	"context"
	"maps"
	"strings"
	"sync/atomic"
	"time"
)

// A walk is one graph being run on one frame: the thread's own, or a subflow's.
type walk struct {
	*program
	inv   *invocation
	frame *frame
	vars  map[string]any

	// Of the current step, and reused for the next:
	latest  stepResult
	before  savepoint
	caught  []any
	planner planner
	failing atomic.Bool // no more items are started
	state   stateDigest

	// Of a subflow:
	parentPath  string
	parentIndex int
	namePrefix  string
	quiet       bool   // what it says is returned, not shown
	course      course // with that of the subflows around it
}

func (w *walk) isSubflow() bool { return w.parentPath != "" }

// A stepResult is what a step did, whether or not it ended.
type stepResult struct {
	nodes      []nodeResult
	ledger     ledger
	checkpoint *Checkpoint // nil unless the step ended
}

// step runs the next nodes, reduces their writes and picks the nodes after
// them. After an error the frame is as it was.
func (w *walk) step(ctx context.Context, now time.Time) error {
	result := &w.latest
	if err := w.execute(ctx, w.frame.next, now); err != nil {
		return err
	}
	c, err := w.apply(now)
	if err != nil {
		return err
	}
	if err := w.plan(c, result.nodes, now); err != nil {
		w.before.restore(c.Nodes)
		return err
	}
	result.checkpoint = c
	return nil
}

func (w *walk) scope(step int, now time.Time) Scope {
	w.caught = caughtAsValues(w.frame.caught) // once, not for each item that reads run
	return Scope{walk: w, state: w.frame.values, now: now, step: step, index: NoIndex}
}

// visible returns values without the fields that the graph no longer declares.
func (w *walk) visible(values map[string]any) map[string]any {
	if len(values) == len(w.fields) {
		return values
	}
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name string, _ any) bool { return w.fields[name] == nil })
	return values
}

// countVisitsFromZero lets expressions read the visits of nodes yet to run.
func (w *walk) countVisitsFromZero() {
	for i := range w.Nodes {
		if name := w.Nodes[i].Name; w.frame.visits[name] == nil {
			w.frame.visits[name] = 0
		}
	}
}

// outOfSteps names the loop that kept the walk from ending.
func (w *walk) outOfSteps(limit int) error {
	next, _ := w.resolve(w.frame.next)
	ahead := w.reachable(next, nil)
	var loop []string
	for i, node := range w.Nodes {
		if visits, _ := w.frame.visits[node.Name].(int); ahead[i] && visits > 0 {
			loop = append(loop, node.Name)
		}
	}
	where := "in the loop of " + strings.Join(loop, ", ")
	if len(loop) == 0 {
		where = "before " + strings.Join(w.frame.next, ", ")
	}
	return failuref(kindMaxSteps, "reached max_steps (%d) %s; if it needs more steps, raise `max_steps:` at the top of the flow, or pass --max-steps", limit, where)
}

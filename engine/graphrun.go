package engine

import (
	"context"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A graphRun executes one graph on one state: the thread's own, or a subflow's.
type graphRun struct {
	*program
	inv   *invocation
	state *threadState
	vars  map[string]any

	usage      Usage          // what run.usage shows
	usageValue map[string]any // the same as a value, or nil if it is zero

	// Of the current step, and reused for the next:
	latest  stepResult
	before  savepoint
	caught  []any
	planner planner
	failing atomic.Bool // no more items are started
	digest  stateDigest

	// Of a subflow:
	parentPath    string
	formerParents []string // see Task.formerPaths
	parentIndex   int
	parentItems   string // see Task.items; set only by a player
	namePrefix    string
	quiet         bool              // what it says is returned, not shown
	fingerprint   replayFingerprint // with that of the subflows around it
	budgeted      []*graphRun       // it and the subflows around it, if they have a budget
}

func (w *graphRun) isSubflow() bool { return w.parentPath != "" }

// A stepResult is what a step did, whether or not it ended.
type stepResult struct {
	nodes      []nodeResult
	effects    taskEffects
	checkpoint *Checkpoint // nil unless the step ended
}

// step runs the next nodes, reduces their writes and picks the nodes after
// them. After an error the state is as it was.
func (w *graphRun) step(ctx context.Context, now time.Time) error {
	result := &w.latest
	if err := w.execute(ctx, w.state.next, now); err != nil {
		return err
	}
	c, err := w.apply(now)
	if err != nil {
		return err
	}
	// A subflow is replayed, so it goes by its own calls and not by those made beside it.
	usage := w.usage
	if usage.Add(result.effects.usage); !w.isSubflow() {
		usage = w.inv.run.usage
	}
	w.setUsage(usage)
	if err := w.plan(c, result.nodes, now); err != nil {
		w.before.restore(c.Nodes)
		return err
	}
	result.checkpoint = c
	return nil
}

func (w *graphRun) setUsage(u Usage) {
	if u != w.usage {
		w.usage, w.usageValue = u, u.value()
	}
}

var noUsage = sync.OnceValue(Usage{}.value)

func (w *graphRun) scope(step int, now time.Time) Scope {
	w.caught = caughtAsValues(w.state.caught) // once, not for each item that reads run
	return Scope{graph: w, state: w.state.values, now: now, step: step, index: NoIndex}
}

// visible returns values without the fields that the graph no longer declares.
func (w *graphRun) visible(values map[string]any) map[string]any {
	if len(values) == len(w.fields) {
		return values
	}
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name string, _ any) bool { return w.fields[name] == nil })
	return values
}

// countVisitsFromZero lets expressions read the visits of nodes yet to run.
func (w *graphRun) countVisitsFromZero() {
	for i := range w.Nodes {
		if name := w.Nodes[i].Name; w.state.visits[name] == nil {
			w.state.visits[name] = 0
		}
	}
}

// countStep counts the next step, unless it only continues nodes, and fails if that passes the limit.
func (w *graphRun) countStep(steps *int, limit int) error {
	if w.state.onlyContinues() {
		return nil
	}
	if *steps++; *steps > limit {
		return w.outOfSteps(limit)
	}
	return nil
}

// outOfSteps names the loop that kept the run from ending.
func (w *graphRun) outOfSteps(limit int) error {
	next, _ := w.resolve(w.state.next)
	ahead := make([]bool, len(w.routes.Successors))
	w.routes.Mark(ahead, next)
	var loop []string
	for i, node := range w.Nodes {
		if visits, _ := w.state.visits[node.Name].(int); ahead[i] && visits > 0 {
			loop = append(loop, node.Name)
		}
	}
	where := "in the loop of " + strings.Join(loop, ", ")
	if len(loop) == 0 {
		where = "before " + strings.Join(w.state.next, ", ")
	}
	return failuref(kindMaxSteps, "reached max_steps (%d) %s; if it needs more steps, raise `max_steps:` at the top of the flow, or pass --max-steps", limit, where)
}

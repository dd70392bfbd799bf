package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A nodeResult is what all the tasks of one node did.
type nodeResult struct {
	NodeRun
	index   int // of the node
	writes  []write
	effects taskEffects
	err     error // a Failure that was not caught, ErrWaiting, or an interruption
}

// execute runs the active nodes at once, and waits for all of them even if one
// fails, so that no answer under way is lost.
func (w *graphRun) execute(ctx context.Context, active []string, now time.Time) error {
	scope, result := w.scope(w.state.step+1, now), &w.latest
	*result = stepResult{nodes: result.nodes[:0]}
	for _, name := range active {
		result.nodes = append(result.nodes, nodeResult{index: w.nodeIndex[name]})
	}
	w.failing.Store(false)
	w.digest = stateDigest{}
	if len(active) == 1 {
		w.runNode(ctx, scope, &result.nodes[0])
	} else {
		// The graph's order may have changed since the nodes were picked.
		slices.SortFunc(result.nodes, func(a, b nodeResult) int { return a.index - b.index })
		w.runNodes(ctx, scope, result.nodes)
	}
	var err error
	for i := range result.nodes {
		result.effects.merge(&result.nodes[i].effects)
		err = worseError(err, result.nodes[i].err)
	}
	return cmp.Or(w.inv.budgetError(), err) // whatever the nodes made of that error
}

func (w *graphRun) runNodes(ctx context.Context, scope Scope, results []nodeResult) {
	var group sync.WaitGroup
	for i := range results {
		w.spawn(&group, func() { w.runNode(ctx, scope, &results[i]) })
	}
	group.Wait()
}

// spawn runs work beside the group's other work or, under Options.Serial, after it.
func (w *graphRun) spawn(group *sync.WaitGroup, work func()) {
	if w.inv.options.Serial {
		work()
	} else {
		group.Go(work)
	}
}

// errHalted marks items that were not started because the step is failing.
var errHalted = errors.New("not started")

// worseError returns the error that decides a step's fate: the first failure, if any.
func worseError(first, second error) error {
	mild := errors.Is(first, ErrWaiting) || errors.Is(first, errHalted)
	if first == nil || (mild && second != nil && !errors.Is(second, ErrWaiting)) {
		return second
	}
	return first
}

func (w *graphRun) runNode(ctx context.Context, scope Scope, result *nodeResult) {
	node := &w.Nodes[result.index]
	result.Name = node.Name
	began := time.Now()
	if node.ForEach == nil {
		outcome := w.runTask(ctx, node, scope, 0)
		result.Skipped = outcome.skipped
		result.add(&outcome)
	} else {
		w.runItems(ctx, node, scope, result)
	}
	if result.err != nil && !errors.Is(result.err, ErrWaiting) {
		w.failing.Store(true)
	}
	result.Duration = time.Since(began)
	result.Model, result.Usage, result.CaughtInside = result.effects.model, result.effects.usage, result.effects.caughtInside
	result.Cached, result.Log = result.effects.cached, result.effects.log
}

func (r *nodeResult) add(o *outcome) {
	if r.writes == nil {
		r.writes = o.writes
	} else {
		r.writes = append(r.writes, o.writes...)
	}
	if o.effects != nil {
		r.effects.merge(o.effects)
	}
	if s := o.sequel; s != nil {
		r.Continues, r.HandedTo, r.note = s.handoff == "", s.handoff, s.note
	}
	if o.caught != nil {
		r.Caught = append(r.Caught, *o.caught)
	}
	r.Attempts = max(r.Attempts, o.attempts)
	r.err = worseError(r.err, o.err)
}

func (w *graphRun) runItems(ctx context.Context, node *Node, scope Scope, result *nodeResult) {
	items, err := listItems(node, &scope)
	if err != nil {
		result.add(new(w.finishTask(ctx, &Task{Scope: scope, node: node}, outcome{}, err)))
		return
	}
	scope.list = newItemList(Task{Scope: scope, node: node}, items)
	if node.Key != nil {
		scope.list.keys = itemKeys(node, scope, items)
	}
	outcomes := make([]outcome, len(items))
	var taken atomic.Int64
	var group sync.WaitGroup
	workers := min(cmp.Or(node.Concurrency, defaultConcurrency), len(items))
	for range workers {
		w.spawn(&group, func() {
			itemScope := scope
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				begunAtOnce := w.inv.options.Serial && i < workers // in parallel it would have started before the failure
				if w.failing.Load() && !w.inv.replayOnly && !begunAtOnce {
					outcomes[i].err = errHalted
					continue
				}
				itemScope.item, itemScope.index = items[i], i
				outcomes[i] = w.runTask(ctx, node, itemScope, len(items))
				if err := outcomes[i].err; err != nil && !errors.Is(err, ErrWaiting) {
					w.failing.Store(true)
				}
			}
		})
	}
	group.Wait()
	result.Skipped = len(items) > 0
	result.writes = make([]write, 0, len(items))
	for i := range outcomes {
		result.Skipped = result.Skipped && outcomes[i].skipped
		result.add(&outcomes[i])
	}
	if node.Key != nil && (len(result.writes) > 0 || node.WhenPerItem || !w.wouldSkip(result.index, &scope)) {
		result.writes = w.gatherKeyed(node, result.writes)
	}
}

func listItems(node *Node, scope *Scope) (_ []any, err error) {
	defer recoverAsFailure(&err)
	return node.ForEach(scope)
}

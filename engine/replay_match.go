package engine

import (
	"errors"
	"slices"
)

// lookUp finds the old version's call that has the place of c, and takes its outcome if that still holds.
func (f *follower) lookUp(c *playedCall) bool {
	node := f.work
	if node.visit != nil {
		if c.other = node.visit.takeCall(c); c.other != nil {
			c.other.isMatched = true
		}
	}
	old := c.other
	switch {
	case c.isComputed():
		return true
	case old == nil && node.unanswered > 0: // it may follow only from the answer that is lacking
		return false
	case old == nil:
		f.stop(node, Difference{Kind: CallNeeded, Place: c.Place, After: &c.ReplayedCall})
	case c.asks(old):
		c.outcome = old.outcome
	case c.Kind == ModelCall:
		f.reuseAnswer(node, c)
	default:
		f.stop(node, Difference{Kind: CallNeeded, Place: c.Place, Before: &old.ReplayedCall, After: &c.ReplayedCall})
	}
	// With no answer the task goes on only if the old version's did, so that their later requests compare.
	return c.outcome != nil || old != nil && old.outcome == nil
}

func (f *follower) stop(node *work, d Difference) {
	node.stopped = true
	f.report(d)
}

// asks reports whether c asks for the same as the old version's call.
func (c *playedCall) asks(old *playedCall) bool {
	return (c.Name == old.Name || c.Kind == SubflowCall) && c.Approve == old.Approve && c.Reaches == old.Reaches && sameValue(c.Body, old.Body)
}

func (f *follower) reuseAnswer(node *work, c *playedCall) {
	old, v := c.other, node.visit
	d := Difference{Kind: PromptChanged, Place: c.Place, Before: &old.ReplayedCall, After: &c.ReplayedCall, Usage: old.usage}
	if old.outcome != nil {
		d.Answer = old.messages()
	} else if c.Path == c.Node {
		d.Answer = v.messages()
	}
	switch f.report(d) {
	case ReuseAnswer:
		c.outcome = old.outcome
	case ReuseNothing:
		f.stop(node, Difference{Kind: CallNeeded, Place: c.Place, Before: d.Before, After: d.After})
	}
}

// settle takes the node's own writes if it had all that it needed. Otherwise it takes
// the stored ones, if nothing that led to them has changed.
func (f *follower) settle(node *work) (NodeRun, bool) {
	v, place := node.visit, f.placeOf(node.Name)
	switch {
	case v == nil || v.Skipped == node.Skipped || node.err != nil && len(node.calls) == 0:
	case node.Skipped:
		f.report(Difference{Kind: NodeSkipped, Place: place})
	default:
		f.report(Difference{Kind: NodeNotSkipped, Place: place})
	}
	switch {
	case node.isTrusted:
		return f.takeStored(node)
	case node.stopped:
		return NodeRun{}, false
	case node.hasFailed() && (v == nil || !v.work.hasFailed()):
		f.fail(node.err)
		return NodeRun{}, false
	case v == nil:
		return node.NodeRun, true
	case node.err == nil && node.answered > 0 && len(v.calls[callSlot{path: node.Name, kind: QuestionCall}]) > 0:
		f.stop(node, Difference{Kind: AnswerSkipped, Place: place})
		return NodeRun{}, false
	}
	if node.err == nil {
		if dropped := v.effectLeft(); dropped != nil && !f.rerouted {
			f.report(Difference{Kind: CallDropped, Place: place, Before: &dropped.ReplayedCall})
		}
		if v.work.err == nil && f.writesTheSame(node) {
			return f.takeStored(node) // for the ids of its messages, which later steps name
		}
		if v.exact || node.answered == 0 {
			return f.takeOwn(node)
		}
	}
	if cause, differs := node.differsUnseen(); differs {
		d := Difference{Kind: AnswerNeeded, Place: place}
		if cause != nil {
			d.After = &cause.ReplayedCall
		}
		if cause != nil && cause.other != nil {
			d.Before = &cause.other.ReplayedCall
		}
		f.stop(node, d)
		return NodeRun{}, false
	}
	return f.takeStored(node)
}

func (node *work) hasFailed() bool { return node.err != nil && !errors.Is(node.err, ErrWaiting) }

func (f *follower) writesTheSame(node *work) bool {
	old := f.segment.after.withPresentNames(node.visit.work.NodeRun)
	var err error
	old.Changes, _, err = f.segment.carryOver(old.Changes, node.visit.values, f.time.now)
	return err == nil && sameOutcome(node.NodeRun, old)
}

// differsUnseen reports whether a node that lacked an answer may have written something
// else than is stored, and which of its calls is the cause, if one is.
func (node *work) differsUnseen() (cause *playedCall, differs bool) {
	for _, c := range node.calls {
		if old := c.other; old == nil || c.Handling != old.Handling || c.Pure && (!c.asks(old) || !sameValue(c.result, old.result)) {
			return c, true
		}
	}
	old := node.visit.work
	sameWrites := node.err == nil || slices.EqualFunc(node.writes, old.writes, func(a, b write) bool { return sameValue(a.value, b.value) })
	return nil, len(node.calls) != len(old.calls) || !sameWrites
}

func (f *follower) takeOwn(node *work) (NodeRun, bool) {
	if len(node.Caught) > len(node.visit.Caught) {
		f.report(Difference{Kind: NodeFails, Place: f.placeOf(node.Name), Err: &node.Caught[0]})
	}
	if node.answered > 0 {
		node.Usage = node.visit.Usage
	}
	return node.NodeRun, f.affords(node.NodeRun)
}

func (f *follower) takeStored(node *work) (NodeRun, bool) {
	w, v := &f.inv.graph, node.visit
	stored, rules := w.withPresentNames(v.NodeRun), &w.Nodes[node.index]
	if len(stored.Caught) > 0 && rules.OnError == "" && v.node.OnError != "" {
		f.fail(&stored.Caught[0])
		return stored, false
	}
	if stored.Attempts > max(rules.Attempts, 1) && rules.Attempts < v.node.Attempts {
		f.fail(failureOf(node.Name, NoIndex, failuref(kindOther, "it took %d attempts", stored.Attempts)))
		return stored, false
	}
	changes, isFilledIn, err := f.segment.carryOver(stored.Changes, v.values, f.time.now)
	isSound := err == nil && (node.err == nil || !isFilledIn) && (stored.HandedTo == "" || slices.Contains(rules.Handoffs, stored.HandedTo))
	for field, base := range v.bases {
		isSound = isSound && (node.err == nil || sameBase(base, w.state.values[w.presentField(field)]))
	}
	if !isSound {
		f.stop(node, Difference{Kind: AnswerNeeded, Place: f.placeOf(node.Name)})
		return stored, false
	}
	stored.Changes, node.effects.answer = changes, v.answer
	return stored, f.affords(stored)
}

// affords reports whether a changed budget would have admitted the node's last call.
func (f *follower) affords(node NodeRun) bool {
	s, run := f.segment, f.inv.run
	if node.Usage.Calls == 0 || s.after.Budget == s.before.Budget {
		return true
	}
	spent := spending{usage: run.usage, started: run.usage.Calls + node.Usage.Calls - 1}
	budget := s.after.Budget.replacedBy(run.budget)
	if spent.usage.KnownCost() == nil { // the old version had no prices
		budget.Cost = 0
	}
	exhausted := spent.meet(budget, forCall)
	if exhausted != "" {
		f.fail(failureOf(node.Name, NoIndex, budgetError("the run has reached its budget of "+exhausted)))
	}
	return exhausted == ""
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graphrun/graphrun/internal/timeout"
)

// An outcome is how one task ended, after all its attempts.
type outcome struct {
	writes   []write
	effects  *taskEffects
	attempts int
	skipped  bool
	sequel   *sequel
	caught   *Failure
	err      error
}

const maxBackoff = time.Minute

// runTask runs a node for one scope: its condition, then its attempts.
func (w *graphRun) runTask(ctx context.Context, node *Node, scope Scope, items int) outcome {
	t := &Task{Scope: scope, node: node}
	if node.OnError != "" {
		if o, found := t.replayCaught(t.caughtKey()); found {
			return o
		}
	}
	if matched, err := t.begins(); err != nil {
		return w.finishTask(ctx, t, outcome{}, err)
	} else if !matched {
		t.emit(Event{Kind: EventSkip, Items: items})
		return outcome{skipped: true}
	}

	t.emit(Event{Kind: EventNodeStart, Items: items})
	o := outcome{attempts: t.currentAttempt()}
	err := t.attempt(ctx)
	for pause := node.Backoff; o.attempts < node.Attempts && w.worthRetrying(ctx, err); pause = min(2*pause, max(maxBackoff, pause)) {
		t.emit(Event{Kind: EventRetry, Err: err})
		t.effects.beforeRetry(w.inv.journal)
		t = &Task{Scope: scope, node: node, effects: t.effects}
		o.attempts++
		if err = w.inv.clock.Sleep(ctx, pause); err == nil {
			err = t.attempt(ctx)
		}
	}
	if o.attempts > 1 {
		t.journalAttempt(ctx, o.attempts, err)
	}
	o = w.finishTask(ctx, t, o, err)
	t.emit(Event{Kind: EventNodeEnd, Items: items, Err: err})
	return o
}

// begins tests the node's condition, unless that held in an earlier step, and the item's key.
func (t *Task) begins() (bool, error) {
	if t.graph.state.isContinuing(t.node.Name) {
		return true, nil
	}
	matched, err := evalCondition(t.node.When, &t.Scope)
	if matched && err == nil && t.node.Key != nil {
		err = t.list.keys[t.index].err
	}
	return matched, err
}

func evalCondition(condition Condition, scope *Scope) (_ bool, err error) {
	if condition == nil {
		return true, nil
	}
	defer recoverAsFailure(&err)
	return condition(scope)
}

func (t *Task) attempt(ctx context.Context) error {
	if p := t.graph.inv.player; p != nil {
		return p.attempt(ctx, t)
	}
	if t.node.Timeout == 0 {
		return t.perform(ctx, t.node.Action)
	}
	limited, cancel := timeout.With(ctx, t.node.Timeout, failuref(kindTimeout, "timed out after %v", t.node.Timeout))
	defer cancel()
	err := t.perform(limited, t.node.Action)
	if err != nil && !errors.Is(err, ErrWaiting) && limited.Err() != nil {
		return context.Cause(limited)
	}
	return err
}

// isNodeFailure reports whether err is the node's own failure, which retry and on_error
// deal with, and not a question, an interruption, the store's fault or the end of a budget.
func (w *graphRun) isNodeFailure(ctx context.Context, err error) bool {
	return err != nil && !errors.Is(err, ErrWaiting) && ctx.Err() == nil && !w.inv.replayOnly && w.inv.failed() == nil && w.inv.budgetError() == nil
}

func (w *graphRun) worthRetrying(ctx context.Context, err error) bool {
	return w.isNodeFailure(ctx, err) && failureOf("", NoIndex, err).Kind != kindDenied
}

// finishTask decides what becomes of a task's last attempt.
func (w *graphRun) finishTask(ctx context.Context, t *Task, o outcome, err error) outcome {
	if err == nil || errors.Is(err, ErrWaiting) || t.node.OnError != "" {
		t.effects.denials = nil
	}
	if t.repeats != nil || t.effects.said != nil || t.effects.fresh || !t.effects.latest.IsZero() || t.effects.waitingOn != nil {
		o.effects = new(t.effects) // most tasks have none, and a large for_each should not pay for them
	}
	if err == nil {
		o.writes, o.sequel = t.writes, t.sequel
		w.fillCache(ctx, t, o.effects)
		return o
	}
	if !w.isNodeFailure(ctx, err) {
		if o.err = err; w.inv.replayOnly && t.node.Salvage {
			o.writes = t.rewrite(keptOf(t.writes))
		}
		return o
	}
	// Replies that the node itself rejected would only be rejected again.
	if !t.lastCallFailed {
		w.inv.journal.forget(t.effects.dropOnRetry)
	}
	if o.effects != nil {
		o.effects.cacheable, o.effects.waitingOn = nil, nil
	}
	failure := failureOf(t.node.Name, t.index, err)
	if t.node.OnError == "" {
		if !w.isSubflow() && failure.Kind == kindDenied { // a subflow's caller may yet deal with it
			w.inv.journal.expireDenials(t.effects.denials)
		}
		o.err = failure
		return o
	}
	o.caught = failure
	t.emit(Event{Kind: EventNotice, Text: fmt.Sprintf("going on after a failure: %v", failure)})
	if o.effects == nil {
		o.effects = &taskEffects{}
	}
	if t.node.Salvage {
		o.writes = t.rewrite(keptOf(t.writes))
	}
	if t.journalCaught(t.caughtKey(), failure, o.effects, o.writes); t.effects.fresh {
		o.err = w.inv.save(ctx)
	}
	return o
}

func (t *Task) attemptsKey() string { return t.journalKey("attempts") }

// currentAttempt is 1, unless the task was waiting for an answer in a later one.
func (t *Task) currentAttempt() int {
	if t.node.Attempts > 1 {
		if e := t.graph.inv.journal.get(t.attemptsKey()); e != nil {
			attempt, _ := e.response.Value.(int)
			return attempt
		}
	}
	return 1
}

// journalAttempt saves the attempt's number while a task waits for an answer, so that
// asking does not reset the count. A task that has failed starts again at 1.
func (t *Task) journalAttempt(ctx context.Context, attempt int, err error) {
	journal, key := t.graph.inv.journal, t.attemptsKey()
	t.effects.dropOnRetry = append(t.effects.dropOnRetry, key)
	if errors.Is(err, ErrWaiting) {
		journal.put(key, &entry{response: Response{Value: attempt}})
	} else if t.graph.isNodeFailure(ctx, err) {
		journal.forget([]string{key})
	}
}

// fillCache keeps the answers that led to a task's success, and no others.
func (w *graphRun) fillCache(ctx context.Context, t *Task, l *taskEffects) {
	if l == nil || len(l.cacheable) == 0 {
		return
	}
	if err := w.inv.store.PutCached(context.WithoutCancel(ctx), l.cacheable...); err != nil {
		t.emit(Event{Kind: EventNotice, Text: fmt.Sprintf("the answer of %s was not cached: %v", t.name(), err)})
	}
	l.cacheable = nil
}

package engine

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// A Task is one attempt at a node, or at one item of its for_each. It is not
// safe for concurrent use; see [Task.Parallel].
type Task struct {
	Scope
	node           *Node
	branch         string // below the node, inside Parallel
	writes         []write
	effects        taskEffects
	repeats        map[string]int // how often each request has been made
	ids            idSource
	streamed       map[string]bool // by message
	answers        []string        // that the person has given it
	shown          []value.Message // what they have heard and said, by role and content
	lastCallFailed bool
	storedFile     bool   // see StoreFile
	edited         any    // see Edited
	settledKey     string // of the reply that the next model call gets; see Settle
	sequel         *sequel
}

// A write is a checked value on its way to a field.
type write struct {
	field     *Field
	value     any
	overwrite bool
	keyed     bool
	index     int // of the item that made it
}

// Write sends v through a field's reducer when the step ends.
func (t *Task) Write(field string, v any) error { return t.write(field, v, false) }

// Overwrite sets a field when the step ends, passing its reducer by.
func (t *Task) Overwrite(field string, v any) error { return t.write(field, v, true) }

func (t *Task) write(field string, v any, overwrite bool) error {
	w, err := t.graph.checkWrite(field, v, overwrite)
	if err != nil {
		return failuref(kindType, "%v", err)
	}
	w.index = t.index
	w.setAuthors(t.node.Name, v, t.answers, t.Added(t.graph.Conversation))
	w.assignIDs(t.idSource, t.now)
	w.signOwn(t.node.Name, t.ids.prefix)
	w.markShown(t.shown)
	t.writes = append(t.writes, w)
	return nil
}

// RemoveMessages removes messages from a field when the step ends, whatever its reducer.
func (t *Task) RemoveMessages(field string, ids []string) error {
	f, err := t.graph.field(field)
	if err != nil || f.Type.Kind != value.Messages {
		return failuref(kindType, "state has no messages field %q", field)
	}
	edits := make([]edit, len(ids))
	for i, id := range ids {
		edits[i] = edit{message: value.Message{ID: id}, remove: true}
	}
	t.writes = append(t.writes, write{field: f, value: edits, index: t.index})
	return nil
}

// Stream shows the user the next piece of a message. Say must follow.
func (t *Task) Stream(messageID, text string) {
	if !t.graph.quiet {
		setKey(&t.streamed, messageID, true)
		t.emit(Event{Kind: EventToken, Message: messageID, Text: text})
	}
}

// Say shows the user a whole message, unless an earlier try of the step did.
func (t *Task) Say(messageID, text string) {
	if text == "" {
		return
	}
	if t.graph.quiet {
		t.effects.said = append(t.effects.said, text)
		return
	}
	t.effects.shownToUser = true
	t.noteShown(value.Message{Role: value.RoleAssistant, Content: text})
	if !t.graph.inv.journal.show(t.key("said "+text)) && !t.streamed[messageID] {
		return
	}
	if t.effects.said = append(t.effects.said, text); t.graph.inv.replayOnly {
		return
	}
	if !t.streamed[messageID] {
		t.Stream(messageID, text)
	}
	t.emit(Event{Kind: EventMessage, Message: messageID, Text: text})
}

// Notify tells the user of something that does not stop the run.
func (t *Task) Notify(text string) {
	if !t.graph.inv.replayOnly {
		t.emit(Event{Kind: EventNotice, Text: text})
	}
}

// Memories returns long-term memory. Use it only inside Do.
func (t *Task) Memories() store.Memories { return t.graph.inv.store }

// Parallel runs work once for each name, all at once, and returns the errors. Each gets a
// task of its own, told from the others by its name. Their writes keep the order of the names.
func (t *Task) Parallel(ctx context.Context, names []string, work func(ctx context.Context, i int, task *Task) error) []error {
	return t.ParallelUpTo(ctx, len(names), names, work)
}

// ParallelUpTo is [Task.Parallel] with at most limit at a time, begun in order.
func (t *Task) ParallelUpTo(ctx context.Context, limit int, names []string, work func(ctx context.Context, i int, task *Task) error) []error {
	branches, errs := make([]Task, len(names)), make([]error, len(names))
	var taken atomic.Int64
	worker := func() {
		for i := int(taken.Add(1)) - 1; i < len(names); i = int(taken.Add(1)) - 1 {
			branches[i] = Task{Scope: t.Scope, node: t.node, branch: t.branch + "#" + strconv.Quote(names[i])}
			errs[i] = branches[i].perform(ctx, func(ctx context.Context, task *Task) error { return work(ctx, i, task) })
		}
	}
	var group sync.WaitGroup
	for range min(limit, len(names)) - 1 {
		t.graph.spawn(&group, worker)
	}
	worker() // most rounds have one call, which so needs no goroutine
	group.Wait()
	for i := range branches {
		t.writes = append(t.writes, branches[i].writes...)
		t.effects.merge(&branches[i].effects)
		t.lastCallFailed = t.lastCallFailed || branches[i].lastCallFailed
	}
	return errs
}

func (t *Task) perform(ctx context.Context, action Action) (err error) {
	defer recoverAsFailure(&err)
	return action(ctx, t)
}

func recoverAsFailure(err *error) {
	if cause := recover(); cause != nil {
		*err = failuref(kindOther, "internal error: %v", cause)
	}
}

// name is the node's name as users know it: parent/child inside a subflow.
func (t *Task) name() string { return t.graph.namePrefix + t.node.Name }

func (t *Task) emit(e Event) {
	if t.graph.inv.observed() {
		e.Node, e.Task, e.Index = t.name(), t.path(), t.index
		t.graph.inv.emit(e)
	}
}

// taskEffects records what a task did outside the state: calls, questions and
// replies. Those of a step are merged in the graph's order, so that the result
// does not depend on which task finished first.
type taskEffects struct {
	usage        Usage
	model        string
	fresh        bool      // some call was really made, not replayed
	latest       time.Time // of any call or answer
	answer       *Answer   // the user's latest
	said         []string
	shownToUser  bool // to the user, in this try of the step or an earlier one
	fingerprint  replayFingerprint
	waitingOn    []string // journal keys
	denials      []string // the journal keys of refusals that no node has dealt with
	dropOnRetry  []string // the journal keys of model replies and caught failures
	settled      []string // the same, of those that a retry keeps
	cacheable    []store.Entry
	trace        []TracedCall
	caughtInside []Failure // in subflows
	cached       int       // calls that the cache answered
	log          []string
}

func (l *taskEffects) merge(other *taskEffects) {
	l.usage.Add(other.usage)
	l.model = cmp.Or(other.model, l.model)
	l.fresh = l.fresh || other.fresh
	l.noteTime(other.latest)
	if other.answer != nil && (l.answer == nil || !other.answer.At.Before(l.answer.At)) {
		l.answer = other.answer
	}
	l.said = append(l.said, other.said...)
	l.shownToUser = l.shownToUser || other.shownToUser
	l.fingerprint += other.fingerprint
	l.waitingOn = append(l.waitingOn, other.waitingOn...)
	l.denials = append(l.denials, other.denials...)
	l.dropOnRetry = append(l.dropOnRetry, other.dropOnRetry...)
	l.settled = append(l.settled, other.settled...)
	l.cacheable = append(l.cacheable, other.cacheable...)
	l.trace = append(l.trace, other.trace...)
	l.caughtInside = append(l.caughtInside, other.caughtInside...)
	l.cached, l.log = l.cached+other.cached, append(l.log, other.log...)
}

func (l *taskEffects) noteTime(at time.Time) {
	if at.After(l.latest) {
		l.latest = at
	}
}

package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// A Runner runs one graph on the threads of one store. It is safe for
// concurrent use: calls on one thread take turns, across processes too.
//
// Its methods return an error only if they changed nothing. A run that fails
// is a Result with the status Failed.
type Runner struct {
	graph  *Graph
	store  store.Store
	recent stateCache
}

// NewRunner returns a Runner of graph on s.
func NewRunner(graph *Graph, s store.Store) *Runner { return &Runner{graph: graph, store: s} }

// A Target names the thread that a Runner acts on.
type Target struct {
	Thread string
	User   string // the owner of a new thread; if given, it must own an old one
	At     string // an earlier checkpoint to branch from, in place of the head
}

// A request is what one method of the Runner does with a locked thread.
type request struct {
	Target
	create bool
	files  inputFiles
	vars   map[string]any // for a run that goes on from At
	onBusy func()
	admit  func(inv *invocation) error // may be nil
	serve  func(inv *invocation, branch *branchPoint) error
}

func (r *Runner) handle(ctx context.Context, req request, options Options) (*Result, error) {
	p, err := r.graph.link()
	if err == nil {
		_, err = p.resolve(options.PauseBefore)
	}
	if err == nil {
		err = cmp.Or(Target{User: req.User}.Check(), r.graph.checkBudget(options.Budget))
	}
	if err == nil && len(options.Key) > store.MaxKey {
		err = fmt.Errorf("the request's key is longer than %d bytes", store.MaxKey)
	}
	if err != nil {
		return nil, refuse(err)
	}
	// Locking may create the database, which a mistyped id should not. The rule
	// for ids is for new threads only, so that every stored one can be used.
	if invalid := req.Check(); invalid != nil || !req.create {
		if err := viewThread(ctx, r.store, req.Thread, func(view) error { return nil }); err != nil {
			return nil, cmp.Or(invalid, err)
		}
	}
	inv := &invocation{store: r.store, options: options, clock: cmp.Or[Clock](options.Clock, systemClock{})}
	inv.graph = graphRun{program: p, inv: inv, parentIndex: NoIndex}
	if options.Observe != nil {
		inv.onCommitted = func(c *Checkpoint) { inv.emit(Event{Kind: EventCheckpoint, Checkpoint: c}) }
	}
	result, err := r.serveLocked(ctx, inv, req)
	if err != nil {
		return nil, err
	}
	inv.accept()
	for _, question := range inv.newQuestions(result) {
		inv.emit(Event{Kind: EventQuestion, Question: &question})
	}
	inv.emit(Event{Kind: EventEnd, Result: result})
	return result, nil
}

func (r *Runner) serveLocked(ctx context.Context, inv *invocation, req request) (_ *Result, err error) {
	inv.writer, err = r.store.Lock(ctx, req.Thread, func() {
		if req.onBusy != nil {
			req.onBusy()
		}
		if inv.options.Observe != nil {
			inv.options.Observe(Event{Kind: EventBusy, Thread: req.Thread})
		}
	})
	if err != nil {
		return nil, err
	}
	defer inv.writer.Unlock()

	loaded, err := r.load(ctx, inv, req)
	if err != nil {
		return nil, err
	}
	if loaded.servedBy != nil {
		return inv.repeat(ctx, loaded.servedBy)
	}
	if req.admit != nil {
		if err := req.admit(inv); err != nil {
			return nil, err
		}
	}
	if err := inv.receiveFiles(ctx, req.files); err != nil {
		return nil, err
	}
	if err := req.serve(inv, loaded.branch); err != nil {
		return nil, err
	}
	result := inv.result(ctx)
	if inv.reusable {
		r.recent.put(inv.header.ID, inv.state)
	}
	return result, nil
}

// Options adjust one call of a Runner. The zero Options are good.
type Options struct {
	MaxSteps    int      // in place of the graph's
	Budget      Budget   // replaces entries of the graph's, for the rest of the run
	PauseBefore []string // nodes
	Trace       bool     // keep the requests and answers of calls
	IfHead      string   // for Update: the head that its caller saw; see [ErrStale]

	// Key makes the call safe to repeat: if the thread has seen the key, its run
	// goes on if it was cut short, and nothing starts twice. A key that is a
	// version 7 UUID is also the id of the run that the call begins.
	Key string
	// Restartable is for a caller with a Key that shows only the final Result.
	// Repeating the call then also resumes a run that failed, and the Reply has
	// all that the run has said since the first.
	Restartable bool
	// EndUser says that the thread's user is asking, and not the operator. See [Graph.CheckEndUser].
	EndUser bool
	// FromModel says that a model wrote the input, so it is refused as the answer
	// to a question that needs a person.
	FromModel bool

	// Serial runs one task at a time, in the graph's order, so that Around sees
	// calls in the same order every time.
	Serial bool
	// Observe receives events, one at a time. The run waits for it.
	Observe func(Event)
	// Around wraps every call that is really made, to mock or record it.
	Around func(next Caller) Caller
	// Clock stands in for the system's.
	Clock Clock
}

// A Clock tells the time, and waits between attempts.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine/store"
)

// DefaultUser owns the threads that are started without a user.
const DefaultUser = "default"

// A Runner runs one graph on the threads of one store. It is safe for
// concurrent use: calls on one thread take turns, across processes too.
//
// Its methods return an error only if they changed nothing. A run that fails
// is a Result with the status Failed.
type Runner struct {
	graph  *Graph
	store  store.Store
	recent frameCache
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
	onBusy func()
	serve  func(inv *invocation, branch *branchPoint) error
}

// A branchPoint is an earlier checkpoint, with the run that it belongs to.
type branchPoint struct {
	frame *frame
	run   *run
}

func (r *Runner) handle(ctx context.Context, req request, options Options) (*Result, error) {
	p, err := r.graph.link()
	if err == nil {
		_, err = p.resolve(options.PauseBefore)
	}
	if err == nil {
		err = errors.Join(checkName("thread", req.Thread), checkName("user", cmp.Or(req.User, DefaultUser)))
	}
	if err != nil {
		return nil, refuse(err)
	}
	if !req.create {
		// Locking may create the database, which a mistyped id should not.
		if err := viewThread(ctx, r.store, req.Thread, func(view) error { return nil }); err != nil {
			return nil, err
		}
	}
	inv := &invocation{store: r.store, options: options, clock: cmp.Or[Clock](options.Clock, systemClock{})}
	inv.walk = walk{program: p, inv: inv, parentIndex: NoIndex}
	if options.Observe != nil {
		inv.onCommitted = func(c *Checkpoint) { inv.emit(Event{Kind: EventCheckpoint, Checkpoint: c}) }
	}
	result, err := r.serveLocked(ctx, inv, req)
	if err != nil {
		return nil, err
	}
	inv.accept()
	for i := range inv.questions {
		inv.emit(Event{Kind: EventQuestion, Question: &inv.questions[i]})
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
	if err := req.serve(inv, loaded.branch); err != nil {
		return nil, err
	}
	result := inv.result()
	if inv.reusable {
		r.recent.put(inv.header.ID, inv.frame)
	}
	return result, nil
}

func checkName(what, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("the %s has no name", what)
	case len(name) > store.MaxKey/2:
		return fmt.Errorf("the %s's name is longer than %d bytes", what, store.MaxKey/2)
	case !utf8.ValidString(name):
		return fmt.Errorf("the %s's name %q is not valid UTF-8", what, name)
	}
	return nil
}

// loaded is what a request needs from the store besides the head.
type loaded struct {
	branch   *branchPoint
	servedBy *run // if the request's key has been seen before
}

func (r *Runner) load(ctx context.Context, inv *invocation, req request) (l loaded, err error) {
	exists := false
	err = viewThread(ctx, r.store, req.Thread, func(v view) (err error) {
		exists = true
		if err := r.checkOwner(v.Thread, req.User); err != nil {
			return err
		}
		if err := inv.loadHead(v, r.recent.take(v.ID, v.Head)); err != nil {
			return err
		}
		if l.servedBy, err = v.runByKey(inv.options.Key); err != nil {
			return err
		}
		l.branch, err = v.branchPoint(req.At)
		return err
	})
	if !exists && errors.Is(err, store.ErrNotFound) && req.create && req.At == "" {
		inv.header = store.Thread{ID: req.Thread, CreatedAt: inv.now().UTC()}
		inv.frame, inv.run, inv.journal, err = newFrame(), &run{status: Done}, &journal{}, nil
	}
	inv.header.Flow = r.graph.Name
	inv.header.User = cmp.Or(inv.header.User, req.User, DefaultUser)
	inv.walk.frame = inv.frame
	return l, err
}

func (r *Runner) checkOwner(t store.Thread, user string) error {
	if t.Flow != "" && t.Flow != r.graph.Name {
		return refusef("thread %q belongs to the flow %q, not %q", t.ID, t.Flow, r.graph.Name)
	}
	if t.User != "" && user != "" && user != t.User {
		return refusef("thread %q belongs to another user than %q", t.ID, user)
	}
	return nil
}

// loadHead reads the thread's head, unless known is the frame there.
func (s *session) loadHead(v view, known *frame) (err error) {
	s.header, s.frame = v.Thread, known
	s.header.Body = nil
	if s.body, err = v.body(); err != nil {
		return err
	}
	if s.frame == nil {
		if s.frame, err = v.frameAt(v.Head); err != nil {
			return err
		}
	}
	if s.run, err = v.runByID(s.frame.run); err != nil {
		return err
	}
	if s.run.status == Running { // yet the lock was free
		s.run.status = Unfinished
	}
	s.journal, err = v.journal()
	return err
}

// branchPoint returns nil if at is empty or the head.
func (v view) branchPoint(at string) (*branchPoint, error) {
	id, err := v.resolve(at)
	if err != nil || id == v.Head {
		return nil, err
	}
	f, err := v.frameAt(id)
	if err != nil {
		return nil, err
	}
	run, err := v.runByID(f.run)
	return &branchPoint{f, run}, err
}

func (v view) runByKey(key string) (*run, error) {
	if key == "" {
		return nil, nil
	}
	id, err := v.records.Get(tableRequests, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return v.runByID(string(id))
}

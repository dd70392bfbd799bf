package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/graphrun/graphrun/engine/store"
)

// A branchPoint is an earlier checkpoint, with the run that it belongs to.
type branchPoint struct {
	state *threadState
	run   *run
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
		if err := checkOwner(v.Thread, r.graph.Name, req.User); err != nil {
			return err
		}
		if err := inv.loadHead(v, r.recent.take(v.ID, v.Head)); err != nil {
			return err
		}
		if l.servedBy, err = v.runByKey(inv.options.Key); err != nil {
			return err
		}
		if l.servedBy != nil && inv.options.Restartable {
			if inv.said, err = v.replies(inv.options.Key); err != nil {
				return err
			}
		}
		l.branch, err = v.branchPoint(req.At)
		return err
	})
	if !exists && errors.Is(err, store.ErrNotFound) && req.create && req.At == "" {
		inv.header = store.Thread{ID: req.Thread, CreatedAt: inv.now().UTC()}
		inv.state, inv.run, inv.journal, err = newThreadState(), &run{status: Done}, &journal{}, nil
	}
	inv.header.Flow, inv.header.User = r.graph.Name, cmp.Or(inv.header.User, req.User)
	if inv.header.User == "" && req.create { // an edit sets no owner; the first run does
		inv.header.User = DefaultUser
	}
	inv.graph.state = inv.state
	return l, err
}

// loadHead reads the thread's head, unless known is the state there.
func (s *commitBuffer) loadHead(v view, known *threadState) (err error) {
	s.header, s.state = v.Thread, known
	s.header.Body = nil
	if s.body, err = v.body(); err != nil {
		return err
	}
	if s.state == nil {
		if s.state, err = v.stateAt(v.Head); err != nil {
			return err
		}
	}
	if s.run, err = v.runByID(s.state.run); err != nil {
		return err
	}
	s.storedVars = nil
	for _, key := range s.run.sharedVars {
		setKey(&s.storedVars, key, true)
	}
	// The stored status is running, but the lock was free, so that process died.
	if s.run.status == Running {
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
	f, err := v.stateAt(id)
	if err != nil {
		return nil, err
	}
	run, err := v.runByID(f.run)
	return &branchPoint{f, run}, err
}

// stoppedRun returns the point's run as if it had stopped there.
func (b *branchPoint) stoppedRun() *run {
	stopped := *b.run
	stopped.status, stopped.failure = Done, nil
	if len(b.state.next) > 0 {
		stopped.status = Paused
	}
	return &stopped
}

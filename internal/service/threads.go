package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/storage/filestore"
)

// Threads are the threads that a client may see.
type Threads struct {
	engine.Threads
	service *Service
	user    string
	endUser *endUser
}

// Update edits a thread's state. It runs no node, so it is done here even in a cluster.
func (t Threads) Update(ctx context.Context, graph *engine.Graph, thread, at string, edits engine.Edits, options engine.Options) (*engine.Result, error) {
	if t.endUser != nil {
		return t.endUser.update(ctx, graph, thread, at, edits, options.IfHead)
	}
	return engine.NewRunner(graph, t.service.store).Update(ctx, engine.Target{Thread: thread, User: t.user, At: at}, edits, options)
}

// Undo takes a thread back to before its latest run.
func (t Threads) Undo(ctx context.Context, graph *engine.Graph, thread string) error {
	if t.endUser != nil {
		return errOperatorOnly
	}
	_, err := engine.NewRunner(graph, t.service.store).Undo(ctx, engine.Target{Thread: thread, User: t.user}, engine.Options{})
	return err
}

// Delete cancels a thread's queued runs, on any server. It then removes the
// thread with its runs, and any memory that it had to itself.
func (t Threads) Delete(ctx context.Context, id string) error {
	if t.endUser != nil {
		if _, _, err := t.claim(ctx, id); err != nil {
			return err
		}
		if open, _ := t.queued(ctx, id); slices.ContainsFunc(open, func(r queue.Record) bool { return r.IsOperators() }) {
			return fmt.Errorf("thread %q is %w, which is the operator's", id, queue.ErrBusy)
		}
		return hide(id, t.service.User(t.user).Threads.Delete(ctx, id))
	}
	queued, err := t.queued(ctx, id)
	if err != nil {
		return err
	}
	thread, err := t.Get(ctx, id)
	switch notFound := errors.Is(err, store.ErrNotFound); {
	case notFound && len(queued) > 0: // its first run has yet to create it
	case notFound, err != nil && t.user != "": // only the operator can delete a thread that is too damaged to read
		return err
	}
	if err := t.service.queue.CancelAll(ctx, queued); err != nil {
		return err
	}
	return t.remove(ctx, id, cmp.Or(thread.User, memory.OwnUser(id)))
}

// queued returns a thread's open requests, and refuses if one is another user's.
// Until a run has begun, they alone say who is about to own the thread.
func (t Threads) queued(ctx context.Context, id string) ([]queue.Record, error) {
	open, err := t.service.queue.Unended(ctx, id)
	for _, r := range open {
		err = cmp.Or(err, t.checkOwner(r.Thread, r.User))
	}
	return open, err
}

// checkOwner refuses what belongs to another user than the client's.
func (t Threads) checkOwner(thread, owner string) error {
	if t.endUser != nil && owner != t.user {
		return hide(thread, engine.ErrNotOwner)
	}
	return engine.Thread{ID: thread, User: owner}.CheckOwner("", t.user)
}

// remove is the one way in which a thread goes. It is safe to repeat.
func (t Threads) remove(ctx context.Context, id, owner string) error {
	err := t.Threads.Delete(ctx, id)
	if errors.Is(err, store.ErrNotFound) { // a queued run may have brought files all the same
		err = filestore.Of(t.service.store, owner).ReleaseAll(ctx, id)
	}
	if err != nil {
		return err
	}
	// Nothing names the thread any more, so no later command could finish this.
	ctx = context.WithoutCancel(ctx)
	if err := memory.ForgetOwnUser(ctx, t.service.store, owner); err != nil {
		return err
	}
	return t.service.queue.DropThread(ctx, id)
}

// TryChange tries a change of a flow on every stored thread, and names those that it would break.
func (o Operator) TryChange(ctx context.Context, change *dsl.Change) (broken dsl.Diagnostics, tried int, err error) {
	return change.Threads(ctx, o.service.store)
}

// ReplayChange plays the stored threads with both versions of a flow, and says what would differ.
func (o Operator) ReplayChange(ctx context.Context, change *dsl.Change) (*dsl.Replay, error) {
	return change.Replay(ctx, o.service.store)
}

package service

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
)

// These replace the methods of engine.Threads that an end user may call.

// own returns a thread of the user's. One that has no owner yet is the operator's.
func (u *endUser) own(ctx context.Context, id string) (engine.Thread, error) {
	thread, err := u.threads.Get(ctx, id)
	if err == nil && thread.User != u.name {
		err = engine.ErrNotOwner
	}
	if err != nil {
		return engine.Thread{}, err
	}
	return thread, nil
}

// Get describes one thread.
func (t Threads) Get(ctx context.Context, id string) (engine.Thread, error) {
	if t.endUser == nil {
		return t.Threads.Get(ctx, id)
	}
	thread, err := t.endUser.own(ctx, id)
	return visibleThread(thread), hide(id, err)
}

// List yields the matching threads, the last updated first.
func (t Threads) List(ctx context.Context, filter engine.Filter) iter.Seq2[engine.Thread, error] {
	return t.ListAny(ctx, filter)
}

// ListAny is List for the threads that match any of several filters.
func (t Threads) ListAny(ctx context.Context, filters ...engine.Filter) iter.Seq2[engine.Thread, error] {
	if t.endUser == nil {
		return t.Threads.ListAny(ctx, filters...)
	}
	return func(yield func(engine.Thread, error) bool) {
		for thread, err := range t.endUser.threads.ListAny(ctx, filters...) {
			if !yield(visibleThread(thread), err) {
				return
			}
		}
	}
}

// Show returns a thread at a checkpoint, or at its head if at is empty.
func (t Threads) Show(ctx context.Context, id, at string) (*engine.Result, error) {
	if t.endUser == nil {
		return t.Threads.Show(ctx, id, at)
	}
	thread, err := t.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	result, err := t.endUser.threads.Show(ctx, id, at)
	return t.service.viewOf(thread.Flow).result(result), err
}

// History returns checkpoints, the newest first.
func (t Threads) History(ctx context.Context, id string, filter engine.HistoryFilter) ([]*engine.Checkpoint, error) {
	if t.endUser == nil {
		return t.Threads.History(ctx, id, filter)
	}
	thread, err := t.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	history, err := t.endUser.threads.History(ctx, id, filter)
	return lists.Map(history, t.service.viewOf(thread.Flow).checkpoint), err
}

// File returns the bytes of a file that a thread holds. An end user gets only one that they can see there.
func (t Threads) File(ctx context.Context, thread, id string) ([]byte, error) {
	if t.endUser == nil {
		return t.Threads.File(ctx, thread, id)
	}
	head, err := t.Show(ctx, thread, "")
	if err != nil {
		return nil, err
	}
	if !t.service.viewOf(head.Flow).holdsFile(head.State, id) {
		return nil, fmt.Errorf("the file %.64q of thread %q was %w", id, thread, store.ErrNotFound)
	}
	return t.endUser.threads.File(ctx, thread, id)
}

// sharedKeys is the key of a thread's metadata that lists the keys which its user may read and write: at first, those that they wrote.
const sharedKeys = "shared_keys"

func sharedIn(metadata map[string]any) []string {
	keys, _ := value.Elements(metadata[sharedKeys])
	return slices.DeleteFunc(lists.Map(keys, value.Text), func(key string) bool { return key == sharedKeys })
}

// share returns the keys to write, for a user who gives some. It passes over those that the operator keeps.
func share(stored, given map[string]any) map[string]any {
	shared, written := sharedIn(stored), map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if _, exists := stored[key]; !exists && key != sharedKeys && !slices.Contains(shared, key) {
			shared = append(shared, key)
		}
	}
	for _, key := range shared {
		if v, isGiven := given[key]; isGiven {
			written[key] = v
			written[sharedKeys], _ = value.Elements(shared)
		}
	}
	return written
}

// Create makes an empty thread.
func (t Threads) Create(ctx context.Context, id, user string, metadata map[string]any) error {
	u := t.endUser
	if u == nil {
		return t.Threads.Create(ctx, id, user, metadata)
	}
	if err := u.checkName(user); err != nil {
		return err
	}
	// Creating would wait for a run on another's thread, or take the thread from one that is queued.
	if _, _, err := t.claim(ctx, id); err != nil {
		return err
	}
	return u.threads.Create(ctx, id, u.name, share(nil, metadata))
}

// claim returns an end user's thread, or says that its id is free for them.
func (t Threads) claim(ctx context.Context, id string) (thread engine.Thread, free bool, err error) {
	thread, err = t.endUser.own(ctx, id)
	if free = errors.Is(err, store.ErrNotFound); free {
		_, err = t.queued(ctx, id)
	}
	return visibleThread(thread), free && err == nil, hide(id, err)
}

// withdraw returns the keys to write for the operator. A shared key that they change is no longer
// shared, unless they say so: the user may have made it just to read what comes to stand there.
func withdraw(stored, given map[string]any) map[string]any {
	shared := sharedIn(stored)
	kept := slices.DeleteFunc(slices.Clone(shared), func(key string) bool {
		v, isGiven := given[key]
		return isGiven && value.JSON(v) != value.JSON(stored[key])
	})
	if _, says := given[sharedKeys]; !says && len(kept) < len(shared) {
		given = maps.Clone(given)
		given[sharedKeys], _ = value.Elements(kept)
	}
	return given
}

// Annotate sets keys of a thread's metadata.
func (t Threads) Annotate(ctx context.Context, id string, metadata map[string]any) error {
	if t.endUser == nil {
		return t.AnnotateWith(ctx, id, metadata, withdraw)
	}
	if _, err := t.Get(ctx, id); err != nil {
		return err
	}
	return t.endUser.threads.AnnotateWith(ctx, id, metadata, share)
}

// update writes public fields through their reducers, at the head.
func (u *endUser) update(ctx context.Context, graph *engine.Graph, id, at string, edits engine.Edits, ifHead string) (*engine.Result, error) {
	thread, err := u.own(ctx, id)
	if err != nil {
		return nil, hide(id, err)
	}
	if at != "" && at != thread.Head || len(edits.Set) > 0 {
		return nil, engine.Forbiddenf("a user may neither go back to an earlier checkpoint nor replace a field")
	}
	for name := range edits.Writes {
		if field, _ := graph.Field(name); field.Type.Kind == value.Messages {
			return nil, engine.Forbiddenf("a user may send messages only in a run")
		}
	}
	if edits.Writes, err = publicWrites(graph, edits.Writes); err == nil {
		err = u.check(ctx, graph, thread, engine.Input{Target: engine.Target{Thread: id}, Edits: edits, Continue: true})
	}
	if err != nil {
		return nil, err
	}
	result, err := engine.NewRunner(graph, u.service.store).Update(ctx, engine.Target{Thread: id, User: u.name}, edits, engine.Options{EndUser: true, IfHead: ifHead})
	if errors.Is(err, engine.ErrRefused) && !engine.IsDenial(err) && !errors.Is(err, engine.ErrStale) { // its reason may quote the state
		err = refusef("%s", refusedText)
	}
	return view{graph}.result(result), err
}

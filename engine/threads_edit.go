package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// Create makes an empty thread. Its first run sets its flow, and its user if
// none is given here.
func (t Threads) Create(ctx context.Context, id, user string, metadata map[string]any) error {
	user = cmp.Or(user, t.user)
	if err := (Thread{ID: id, User: user}).CheckOwner("", t.user); err != nil {
		return err
	}
	checked, err := checkMetadata(metadata)
	if err != nil {
		return err
	}
	body := encodeThreadBody(threadBody{metadata: checked})
	return t.insert(ctx, store.Commit{Thread: store.Thread{ID: id, User: user, Status: string(Done), Body: body}})
}

func checkMetadata(metadata map[string]any) (map[string]any, error) {
	checked, err := value.MapOf(value.Type{}).Coerce(metadata)
	if err != nil {
		return nil, refusef("metadata: %w", err)
	}
	return checked.(map[string]any), nil
}

func (t Threads) insert(ctx context.Context, c store.Commit) error {
	if c.Thread.ID == "" {
		return refusef("the thread has no id")
	}
	if err := (Target{Thread: c.Thread.ID, User: c.Thread.User}).Check(); err != nil {
		return err
	}
	writer, err := t.store.Lock(ctx, c.Thread.ID, nil)
	if err != nil {
		return err
	}
	defer writer.Unlock()
	c.Thread.CreatedAt = time.Now().UTC().Truncate(time.Microsecond)
	c.Thread.UpdatedAt = c.Thread.CreatedAt
	if err = writer.Commit(ctx, c); errors.Is(err, store.ErrConflict) {
		return refuse(taggedError{fmt.Errorf("there is already a thread %q", c.Thread.ID), ErrExists})
	}
	return err
}

// change runs work with a thread locked. The thread must exist.
func (t Threads) change(ctx context.Context, id string, work func(store.Writer) error) error {
	// Locking may create the database, which a mistyped id should not. A damaged
	// thread can be changed, but not by a user, since its owner is unknown.
	err := viewThread(ctx, t.store, id, func(view) error { return nil })
	if errors.Is(err, store.ErrNotFound) || err != nil && t.user != "" {
		return err
	}
	writer, err := t.store.Lock(ctx, id, nil)
	if err != nil {
		return err
	}
	defer writer.Unlock()
	return work(writer)
}

// Annotate sets keys of a thread's metadata, once any run on it has stopped.
func (t Threads) Annotate(ctx context.Context, id string, metadata map[string]any) error {
	checked, err := checkMetadata(metadata)
	if err != nil {
		return err
	}
	return t.change(ctx, id, func(writer store.Writer) error {
		header, err := readThread(ctx, t.store, id, func(v view) (store.Thread, error) {
			body, err := v.body()
			maps.Copy(body.metadata, checked)
			v.Body = encodeThreadBody(body)
			return v.Thread, err
		})
		if err != nil {
			return err
		}
		return writer.Commit(ctx, store.Commit{Thread: header})
	})
}

// Delete removes a thread, once any run on it has stopped.
func (t Threads) Delete(ctx context.Context, id string) error {
	return t.change(ctx, id, func(writer store.Writer) error { return writer.Delete(ctx) })
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// ErrExists is in the error for a new thread whose id is taken.
var ErrExists = errors.New("the thread exists")

// Create makes an empty thread. Its first run sets its flow, and its user if
// none is given here.
func (t Threads) Create(ctx context.Context, id, user string, metadata map[string]any) error {
	if user != "" {
		if err := checkName("user", user); err != nil {
			return refuse(err)
		}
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
	if err := checkName("thread", c.Thread.ID); err != nil {
		return refuse(err)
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
	// Locking may create the database, which a mistyped id should not.
	if err := viewThread(ctx, t.store, id, func(view) error { return nil }); errors.Is(err, store.ErrNotFound) {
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
		var c store.Commit
		err := viewThread(ctx, t.store, id, func(v view) error {
			body, err := v.body()
			for key, v := range checked {
				setKey(&body.metadata, key, v)
			}
			c.Thread = v.Thread
			c.Thread.Body = encodeThreadBody(body)
			return err
		})
		if err != nil {
			return err
		}
		return writer.Commit(ctx, c)
	})
}

// Delete removes a thread, once any run on it has stopped.
func (t Threads) Delete(ctx context.Context, id string) error {
	return t.change(ctx, id, func(writer store.Writer) error { return writer.Delete(ctx) })
}

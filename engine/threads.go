package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// Threads reads and maintains stored threads. It needs no graph, because a
// checkpoint says what changed, not why.
type Threads struct {
	store store.Threads
	items store.Memories // hold the threads' files
	user  string         // see As
}

// NewThreads returns the threads of s.
func NewThreads(s store.Store) Threads { return Threads{store: s, items: s} }

// Get describes one thread.
func (t Threads) Get(ctx context.Context, id string) (Thread, error) {
	header, err := t.header(ctx, id)
	if err != nil {
		return Thread{}, err
	}
	return t.summarize(ctx, header)
}

func (t Threads) header(ctx context.Context, id string) (store.Thread, error) {
	return readThread(ctx, t.store, id, func(v view) (store.Thread, error) {
		v.Body = bytes.Clone(v.Body)
		return v.Thread, nil
	})
}

func (t Threads) summarize(ctx context.Context, h store.Thread) (Thread, error) {
	thread := Thread{ID: h.ID, Flow: h.Flow, User: h.User, Head: h.Head, CreatedAt: h.CreatedAt, UpdatedAt: h.UpdatedAt}
	body, err := view{Thread: h}.body()
	if err != nil {
		return thread, err
	}
	thread.Usage, thread.Metadata = body.usage, body.metadata
	thread.Status, err = t.liveStatus(ctx, h)
	return thread, err
}

// liveStatus tells a run that is under way from one whose process died.
func (t Threads) liveStatus(ctx context.Context, h store.Thread) (Status, error) {
	if Status(h.Status) != Running {
		return Status(h.Status), nil
	}
	if locked, err := t.store.Locked(ctx, h.ID); locked || err != nil {
		return Running, err
	}
	// The run may simply have ended since the header was read.
	died, err := readThread(ctx, t.store, h.ID, func(v view) (bool, error) { return v.Revision == h.Revision, nil })
	if died {
		return Unfinished, nil
	}
	return Running, ignoreNotFound(err)
}

// Show returns a thread at a checkpoint, or at its head if at is empty.
func (t Threads) Show(ctx context.Context, id, at string) (*Result, error) {
	var s commitBuffer
	var earlier *branchPoint
	err := viewThread(ctx, t.store, id, func(v view) (err error) {
		if earlier, err = v.branchPoint(at); err != nil || earlier != nil {
			s.header = v.Thread
			return err
		}
		return s.loadHead(v, nil)
	})
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		earlier.state.id = at // Origin, or the same
		return describe(s.header, earlier.state, earlier.stoppedRun(), &journal{}), nil
	}
	if s.run.status, err = t.liveStatus(ctx, s.header); err != nil {
		return nil, err
	}
	result := describe(s.header, s.state, s.run, s.journal)
	result.Usage = s.body.usage
	return result, nil
}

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
	return t.insert(ctx, store.Commit{Thread: store.Thread{ID: id, User: user, Status: string(Done), Body: body}}, "")
}

func checkMetadata(metadata map[string]any) (map[string]any, error) {
	checked, err := value.MapOf(value.Type{}).Coerce(metadata)
	if err != nil {
		return nil, refusef("metadata: %w", err)
	}
	return checked.(map[string]any), nil
}

// insert makes a thread, which may be a copy of an original.
func (t Threads) insert(ctx context.Context, c store.Commit, original string) error {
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
	exists := refuse(taggedError{fmt.Errorf("there is already a thread %q", c.Thread.ID), ErrExists})
	if original != "" {
		if err := viewThread(ctx, t.store, c.Thread.ID, func(view) error { return nil }); !errors.Is(err, store.ErrNotFound) {
			return exists
		}
		if err := t.shareFiles(ctx, original, c); err != nil {
			return err
		}
	}
	c.Thread.CreatedAt = time.Now().UTC().Truncate(time.Microsecond)
	c.Thread.UpdatedAt = c.Thread.CreatedAt
	if err = writer.Commit(ctx, c); errors.Is(err, store.ErrConflict) {
		return exists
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
	return t.AnnotateWith(ctx, id, metadata, func(_, given map[string]any) map[string]any { return given })
}

// AnnotateWith sets the keys that choose returns, when it has seen those that are stored then.
func (t Threads) AnnotateWith(ctx context.Context, id string, metadata map[string]any, choose func(stored, given map[string]any) map[string]any) error {
	checked, err := checkMetadata(metadata)
	if err != nil {
		return err
	}
	return t.change(ctx, id, func(writer store.Writer) error {
		header, err := readThread(ctx, t.store, id, func(v view) (store.Thread, error) {
			body, err := v.body()
			maps.Copy(body.metadata, choose(body.metadata, checked))
			v.Body = encodeThreadBody(body)
			return v.Thread, err
		})
		if err != nil {
			return err
		}
		return writer.Commit(ctx, store.Commit{Thread: header})
	})
}

// Delete removes a thread and the files that no other holds, once any run on it has stopped.
func (t Threads) Delete(ctx context.Context, id string) error {
	return t.change(ctx, id, func(writer store.Writer) error {
		// The files go first, so that after a crash the thread is still there to be deleted.
		// If its header is damaged, PruneFiles finds them later.
		if files, damage := t.filesOf(ctx, id); damage == nil {
			if err := files.ReleaseAll(ctx, id); err != nil {
				return err
			}
		}
		return writer.Delete(ctx)
	})
}

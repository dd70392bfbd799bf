package engine

import (
	"bytes"
	"context"
	"iter"

	"github.com/graphrun/graphrun/engine/store"
)

// Threads reads and maintains stored threads. It needs no graph, because a
// checkpoint says what changed, not why.
type Threads struct {
	store store.Threads
	user  string // see As
}

// NewThreads returns the threads of s.
func NewThreads(s store.Threads) Threads { return Threads{store: s} }

// A Filter selects threads. An empty field matches all.
type Filter struct {
	Flow   string
	User   string
	Status Status
}

// List yields the matching threads, the last updated first. A damaged thread
// yields an error, and the list goes on.
func (t Threads) List(ctx context.Context, filter Filter) iter.Seq2[Thread, error] {
	stored := store.Filter{Flow: filter.Flow, User: filter.User, Status: string(filter.Status)}
	if filter.Status == Unfinished {
		stored.Status = "" // after a crash it is stored as running
	}
	return func(yield func(Thread, error) bool) {
		for header, err := range t.store.List(ctx, stored) {
			thread := Thread{ID: header.ID}
			if err == nil {
				thread, err = t.summarize(ctx, header)
			}
			if (err != nil || filter.Status == "" || thread.Status == filter.Status) && !yield(thread, err) {
				return
			}
		}
	}
}

// Get describes one thread.
func (t Threads) Get(ctx context.Context, id string) (Thread, error) {
	header, err := readThread(ctx, t.store, id, func(v view) (store.Thread, error) {
		v.Body = bytes.Clone(v.Body)
		return v.Thread, nil
	})
	if err != nil {
		return Thread{}, err
	}
	return t.summarize(ctx, header)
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

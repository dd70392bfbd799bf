package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/graphrun/graphrun/engine/store"
)

// Threads reads and maintains stored threads. It needs no graph, because a
// checkpoint says what changed, not why.
type Threads struct{ store store.Threads }

// NewThreads returns the threads of s.
func NewThreads(s store.Threads) Threads { return Threads{s} }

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
	var header store.Thread
	err := viewThread(ctx, t.store, id, func(v view) error {
		header = v.Thread
		header.Body = []byte(string(v.Body))
		return nil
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
	status := Running
	err := viewThread(ctx, t.store, h.ID, func(v view) error {
		if v.Revision == h.Revision {
			status = Unfinished
		}
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return status, err
}

// Show returns a thread at a checkpoint, or at its head if at is empty.
func (t Threads) Show(ctx context.Context, id, at string) (*Result, error) {
	var s session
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
		return describe(s.header, earlier.frame, earlier.stoppedRun(), &journal{}), nil
	}
	if s.run.status, err = t.liveStatus(ctx, s.header); err != nil {
		return nil, err
	}
	result := describe(s.header, s.frame, s.run, s.journal)
	result.Usage = s.body.usage
	return result, nil
}

// stoppedRun returns the point's run as if it had stopped there.
func (b *branchPoint) stoppedRun() *run {
	stopped := *b.run
	stopped.status, stopped.failure = Done, nil
	if len(b.frame.next) > 0 {
		stopped.status = Paused
	}
	return &stopped
}

// A HistoryFilter selects checkpoints. The zero filter is the head's whole line.
type HistoryFilter struct {
	All    bool   // other branches too
	From   string // the checkpoint whose line is wanted, in place of the head
	Before string // only checkpoints older than this one
	Limit  int
}

// History returns checkpoints, the newest first.
func (t Threads) History(ctx context.Context, id string, filter HistoryFilter) ([]*Checkpoint, error) {
	var history []*Checkpoint
	collect := func(c *Checkpoint, _ int) bool {
		if filter.Before == "" || c.ID < filter.Before {
			history = append(history, c)
		}
		return filter.Limit == 0 || len(history) < filter.Limit
	}
	err := viewThread(ctx, t.store, id, func(v view) error {
		if filter.All {
			return v.walkAll(filter.Before, collect)
		}
		from, err := v.resolve(filter.From)
		if err == nil {
			_, err = v.walkLine(from, "", collect)
		}
		return err
	})
	return history, err
}

// walkAll visits the checkpoints of every branch that sort before before.
func (v view) walkAll(before string, visit func(c *Checkpoint, size int) bool) error {
	for record, err := range v.records.Scan(store.Range{Table: tableCheckpoints, To: before, Reverse: true}) {
		if err != nil {
			return err
		}
		c, err := v.decode(record)
		if err != nil || !visit(c, len(record.Body)) {
			return err
		}
	}
	return nil
}

// Exchanges returns the calls that [Options.Trace] kept, by checkpoint.
func (t Threads) Exchanges(ctx context.Context, id string) (map[string][]Exchange, error) {
	exchanges := map[string][]Exchange{}
	err := viewThread(ctx, t.store, id, func(v view) error {
		for record, err := range v.records.Scan(store.Range{Table: tableTraces}) {
			if err != nil {
				return err
			}
			if exchanges[record.Key], err = decodeExchanges(record.Body); err != nil {
				return damaged(id, "the trace of checkpoint "+record.Key, err)
			}
		}
		return nil
	})
	return exchanges, err
}

// Verify reads all of a thread, and reports the first damage that it finds.
func (t Threads) Verify(ctx context.Context, id string) error {
	err := viewThread(ctx, t.store, id, func(v view) error {
		if err := new(session).loadHead(v, nil); err != nil {
			return err
		}
		return v.verifyHistory()
	})
	if err == nil {
		_, err = t.Exchanges(ctx, id)
	}
	return err
}

func (v view) verifyHistory() error {
	orphans := map[string]bool{} // the parents that have yet to be seen
	err := v.walkAll("", func(c *Checkpoint, _ int) bool {
		delete(orphans, c.ID)
		if c.Parent != "" {
			orphans[c.Parent] = true
		}
		return true
	})
	if err != nil {
		return err
	}
	for id := range orphans {
		return damaged(v.ID, "checkpoint "+id, store.ErrNotFound)
	}
	for record, err := range v.records.Scan(store.Range{Table: tableSnapshots}) {
		if err == nil {
			_, err = decodeSnapshot(record.Key, string(record.Body))
		}
		if err != nil {
			return damaged(v.ID, "snapshot "+record.Key, err)
		}
	}
	return nil
}

// Fits reports why the Runner's graph could not go on with a stored thread.
func (r *Runner) Fits(ctx context.Context, thread string) error {
	p, err := r.graph.link()
	if err != nil {
		return refuse(err)
	}
	var s session
	if err := viewThread(ctx, r.store, thread, func(v view) error { return s.loadHead(v, nil) }); err != nil {
		return err
	}
	if err := r.checkOwner(s.header, ""); err != nil {
		return err
	}
	var suppliedAnew []write // a new run sets these whatever they hold
	for i := range p.Fields {
		if f := &p.Fields[i]; f.PerRun && !s.run.status.open() {
			suppliedAnew = append(suppliedAnew, write{field: f, overwrite: true})
		}
	}
	_, err = p.adjustments(s.frame, suppliedAnew, false)
	if err = errors.Join(err, p.checkPending(s.frame)); err != nil {
		return refuse(fmt.Errorf("thread %q: %w", thread, err))
	}
	return nil
}

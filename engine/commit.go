package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A commitBuffer gathers the records of a locked thread. It commits them together
// when something outside, such as a call or a reply, is about to depend on them.
type commitBuffer struct {
	writer  store.Writer
	header  store.Thread
	body    threadBody
	state   *threadState
	run     *run
	journal *journal

	storedVars map[string]bool // keys that tableVars is known to have

	mu           sync.Mutex // guards the spending in body and run, and runChanged
	runChanged   bool
	commitMu     sync.Mutex
	pending      []store.Record
	buffer       wire.Writer // holds the pending checkpoints, to spare an allocation each
	unsaved      []*Checkpoint
	onCommitted  func(*Checkpoint)
	beforeCommit func(context.Context) error // stores what the first commit names
	commitErr    error                       // after a failed commit nothing more is written
}

// The bounds on what steps without effects may pile up.
const (
	maxPending  = 2048 // records
	maxBuffered = 1 << 20
)

// updateInterval is how often a run that is under way moves its thread's time of
// update. Stores index that time, so a commit that leaves it alone is cheaper.
const updateInterval = time.Second

func (s *commitBuffer) isFull() bool {
	return len(s.pending) >= maxPending || len(s.buffer) >= maxBuffered
}

// append makes c, whose changes the state already holds, the thread's head. before has what they overwrote.
func (s *commitBuffer) append(c *Checkpoint, before *savepoint, now time.Time) {
	c.ID, c.Parent, c.CreatedAt = newCheckpointID(s.header.Head, now), s.state.id, now.UTC()
	s.header.Head = c.ID
	s.state.endCheckpoint(c)

	start := len(s.buffer)
	weight := writeCheckpointAfter(&s.buffer, c, before)
	s.put(tableCheckpoints, c.ID, slices.Clip(s.buffer[start:]))
	if snapshot := s.state.snapshotAfter(len(s.buffer) - start + weight); snapshot != nil {
		s.put(tableSnapshots, c.ID, snapshot)
	}
	if s.onCommitted != nil {
		s.unsaved = append(s.unsaved, c)
	}
}

func (s *commitBuffer) put(table store.Table, key string, body []byte) {
	s.pending = append(s.pending, store.Record{Table: table, Key: key, Body: body})
}

func (s *commitBuffer) setStatus(status Status, failure *Failure) {
	s.run.status, s.run.failure, s.runChanged = status, failure, true
}

// switchRun makes next the current run, and saves the old one's final status.
func (s *commitBuffer) switchRun(next *run) {
	if s.runChanged {
		s.pending = s.appendRun(s.pending)
	}
	s.run, s.runChanged = next, true
}

// commit makes everything gathered so far durable, even if ctx has ended.
// Tasks that call it at once share a transaction.
func (s *commitBuffer) commit(ctx context.Context, now time.Time) error {
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	if s.commitErr != nil {
		return s.commitErr
	}
	c := s.drain(now)
	if len(c.Put) == 0 && len(c.Drop) == 0 {
		return nil
	}
	var err error
	if s.beforeCommit != nil {
		err, s.beforeCommit = s.beforeCommit(context.WithoutCancel(ctx)), nil
	}
	if err == nil {
		err = s.writer.Commit(context.WithoutCancel(ctx), c)
	}
	if err != nil {
		s.commitErr = fmt.Errorf("saving thread %q: %w", s.header.ID, err)
		return s.commitErr
	}
	s.header.Revision, s.header.Status, s.header.UpdatedAt = s.header.Revision+1, c.Thread.Status, c.Thread.UpdatedAt
	for _, checkpoint := range s.unsaved {
		s.onCommitted(checkpoint)
	}
	s.unsaved = nil
	return nil
}

func (s *commitBuffer) drain(now time.Time) store.Commit {
	c, buffered := store.Commit{Put: s.pending}, len(s.buffer)
	s.pending, s.buffer = nil, nil
	if len(c.Put) >= maxPending { // a long loop, which will fill as much again
		s.pending, s.buffer = make([]store.Record, 0, cap(c.Put)), make(wire.Writer, 0, min(buffered, maxBuffered))
	}
	s.journal.drain(&c)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runChanged {
		c.Put = s.appendRun(c.Put)
		s.runChanged = false
	}
	c.Thread = s.header
	c.Thread.Status, c.Thread.Body = string(s.run.status), encodeThreadBody(s.body)
	if stillRunning := s.run.status == Running && s.header.Status == c.Thread.Status; !stillRunning || now.Sub(s.header.UpdatedAt) >= updateInterval {
		c.Thread.UpdatedAt = now.UTC()
	}
	return c
}

func (s *commitBuffer) failed() error {
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	return s.commitErr
}

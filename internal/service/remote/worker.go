package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// A Worker serves the requests for some flows.
type Worker struct {
	Store   store.Store
	Mailbox Mailbox
	Flows   []Flow
	Log     func(string)
}

// A Flow is one that a Worker has.
type Flow struct {
	Graph  *engine.Graph
	Runner runner.Runner
}

// ID returns the name and version of f.
func (f Flow) ID() FlowID { return FlowID{f.Graph.Name, f.Graph.Hash} }

// maxStoreFaults is how often a request is tried before the database's fault is
// taken as its outcome. Each try has itself waited out a short outage.
const maxStoreFaults = 20

// Advance takes a job's run as far as it goes, and stores the outcome. After an
// error it may be called again, here or elsewhere; attempt counts from 1.
func (w *Worker) Advance(ctx context.Context, flow Flow, job Job, attempt int) error {
	req, open, err := w.open(ctx, job)
	if !open {
		return err
	}
	events := w.startPublisher(ctx, job.Request, req.observe)
	req.options.Observe = events.add
	var o outcome
	o.result, o.err = flow.Runner.Start(ctx, req.input, req.options)
	events.close()

	if fault := o.storeFault(); fault != nil && attempt < maxStoreFaults {
		return fault
	}
	if ctx.Err() != nil && (o.err != nil || o.result.Status == engine.Unfinished) {
		return ctx.Err()
	}
	return w.Mailbox.Finish(context.WithoutCancel(ctx), job.Request, encodeOutcome(o))
}

// open reports false for a request that has been served or withdrawn.
func (w *Worker) open(ctx context.Context, job Job) (req request, open bool, err error) {
	body, finished, err := w.Mailbox.Open(ctx, job.Request)
	if errors.Is(err, store.ErrNotFound) {
		return req, false, nil
	}
	if err != nil || finished != nil {
		return req, false, err
	}
	if req, err = decodeRequest(body); err != nil {
		unreadable := outcome{err: fmt.Errorf("the worker cannot read the request: %w", err)}
		return req, false, w.Mailbox.Finish(ctx, job.Request, encodeOutcome(unreadable))
	}
	return req, true, nil
}

// storeFault includes losing the thread to another worker, after a long stall.
func (o outcome) storeFault() error {
	switch {
	case errors.Is(o.err, store.ErrUnusable):
		return o.err
	case o.err == nil && errors.Is(o.result.Failure, store.ErrUnusable):
		return o.result.Failure
	default:
		return nil
	}
}

// Cancel ends for good the run of a job that was stopped halfway.
func (w *Worker) Cancel(ctx context.Context, job Job) error {
	req, open, err := w.open(ctx, job)
	if !open {
		return err
	}
	thread, err := engine.NewThreads(w.Store).Get(ctx, req.input.Thread)
	if errors.Is(err, store.ErrNotFound) || (err == nil && thread.Status != engine.Unfinished && thread.Status != engine.Running) {
		return nil // it had not begun
	}
	if err != nil {
		return err
	}
	graph := &engine.Graph{Name: job.Flow.Name} // without the nodes, only the tool results are lost
	for _, flow := range w.Flows {
		if flow.ID() == job.Flow {
			graph = flow.Graph
		}
	}
	var o outcome
	o.result, o.err = engine.NewRunner(graph, w.Store).Cancel(ctx, req.input.Target, engine.Options{})
	if fault := o.storeFault(); fault != nil {
		return fault
	}
	return w.Mailbox.Finish(ctx, job.Request, encodeOutcome(o))
}

// DropAbandoned removes the outcomes that no front end has fetched in a day.
func (w *Worker) DropAbandoned(ctx context.Context) error { return w.Mailbox.Sweep(ctx, 24*time.Hour) }

// A publisher sends a run's events without holding the run up: while one batch
// is on its way, the next gathers.
type publisher struct {
	observed bool // else only whole messages are sent
	wake     chan struct{}
	stopped  sync.WaitGroup

	mu      sync.Mutex
	pending []engine.Event
}

func (w *Worker) startPublisher(ctx context.Context, id string, observed bool) *publisher {
	p := &publisher{wake: make(chan struct{}, 1), observed: observed}
	p.stopped.Go(func() {
		for range p.wake {
			if batch := p.take(); len(batch) > 0 {
				if err := w.Mailbox.Publish(context.WithoutCancel(ctx), id, encodeEvents(batch)); err != nil {
					w.Log("some events of a run were lost: " + err.Error())
				}
			}
		}
	})
	return p
}

func (p *publisher) add(e engine.Event) {
	if e.Kind == engine.EventEnd || !p.observed && e.Kind != engine.EventMessage {
		return
	}
	p.mu.Lock()
	p.pending = append(p.pending, e)
	p.mu.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) take() []engine.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	batch := p.pending
	p.pending = nil
	return batch
}

// close returns once all has been sent.
func (p *publisher) close() {
	close(p.wake)
	p.stopped.Wait()
}

package remote

import (
	"context"
	"sync"

	"github.com/graphrun/graphrun/engine"
)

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

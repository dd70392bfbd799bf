package queue

import (
	"slices"
	"sync"

	"github.com/graphrun/graphrun/engine"
)

// maxEvents bounds what a feed keeps of a very long run.
const maxEvents = 1 << 16

// A Feed holds a run's events, so that each client reads them at its own pace
// and the run waits for none.
type Feed struct {
	mu      sync.Mutex
	entries []entry
	dropped int
	closed  bool
	changed chan struct{} // made when a reader is about to wait

	// In place of those, see Run.Through:
	source *Feed
	view   View
}

// An entry is small because most are tokens: those of a message share an event.
type entry struct {
	event *engine.Event
	text  string
}

func (f *Feed) add(e engine.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := entry{text: e.Text}
	if n := len(f.entries); n > 0 && e.Kind == engine.EventToken {
		if last := f.entries[n-1].event; last.Kind == e.Kind && last.Message == e.Message {
			next.event = last
		}
	}
	if next.event == nil {
		next.event = new(e)
	}
	if len(f.entries) == maxEvents {
		f.entries, f.dropped = slices.Clone(f.entries[maxEvents/2:]), f.dropped+maxEvents/2
	}
	f.entries = append(f.entries, next)
	f.wake()
}

func (f *Feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.wake()
}

func (f *Feed) wake() {
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// Read visits the events that are there, from position from on; a gap in the
// positions means that some are no longer kept. It returns the next position,
// and a channel that is closed when there is more, or nil at the feed's end.
func (f *Feed) Read(from int, visit func(position int, e engine.Event)) (next int, more <-chan struct{}) {
	if f.source != nil {
		return f.source.Read(from, func(position int, e engine.Event) {
			if e, visible := f.view.Event(e); visible {
				visit(position, e)
			}
		})
	}
	f.mu.Lock()
	entries, first := f.entries, f.dropped
	if !f.closed {
		if f.changed == nil {
			f.changed = make(chan struct{})
		}
		more = f.changed
	}
	f.mu.Unlock()
	for i := max(from-first, 0); i < len(entries); i++ {
		e := *entries[i].event
		e.Text = entries[i].text
		visit(first+i, e)
	}
	return first + len(entries), more
}

package web

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// Heartbeat is how long a response may be silent before a proxy or the client might drop it.
const Heartbeat = 15 * time.Second

// An EventStream writes server-sent events. After an error it writes nothing more.
type EventStream struct {
	w     http.ResponseWriter
	frame bytes.Buffer
	err   error
}

// OpenStream sends the headers of a stream.
func OpenStream(w http.ResponseWriter) *EventStream {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	return &EventStream{w: w}
}

// Send writes an event. Its name and id may be empty.
func (s *EventStream) Send(name, id string, data any) {
	if s.err != nil {
		return
	}
	if name != "" {
		s.frame.WriteString("event: " + name + "\n")
	}
	s.frame.WriteString("data: ")
	s.err = Encode(&s.frame, data)
	if id != "" {
		s.frame.WriteString("id: " + id + "\n")
	}
	s.Write("\n")
}

// Write sends text as it is.
func (s *EventStream) Write(text string) {
	if s.frame.WriteString(text); s.err == nil {
		_, s.err = s.frame.WriteTo(s.w)
	}
}

// Flush passes what was written to the client.
func (s *EventStream) Flush() {
	if s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
}

// Beat keeps a silent stream open.
func (s *EventStream) Beat() {
	s.Write(": alive\n\n")
	s.Flush()
}

// Follow shows a run's events, until the run ends or the client goes.
func (s *EventStream) Follow(ctx context.Context, run *queue.Run, show func(position int, e engine.Event)) (queue.Outcome, error) {
	heartbeat := time.NewTicker(Heartbeat)
	defer heartbeat.Stop()
	for next := 0; s.err == nil; {
		var more <-chan struct{}
		if next, more = run.Feed.Read(next, show); more == nil {
			return run.Wait(context.WithoutCancel(ctx))
		}
		if s.Flush(); s.err != nil {
			break
		}
		select {
		case <-more:
		case <-heartbeat.C:
			s.Beat()
		case <-ctx.Done():
			s.err = ctx.Err()
		}
	}
	return queue.Outcome{}, s.err
}

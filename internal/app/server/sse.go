package server

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service/runs"
)

// An eventStream writes server-sent events. After an error it writes nothing more.
type eventStream struct {
	w     http.ResponseWriter
	frame bytes.Buffer
	err   error
}

func openStream(w http.ResponseWriter) *eventStream {
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	return &eventStream{w: w}
}

// send writes an event. Its name and id may be empty.
func (s *eventStream) send(name, id string, data any) {
	if s.err != nil {
		return
	}
	if name != "" {
		s.frame.WriteString("event: " + name + "\n")
	}
	s.frame.WriteString("data: ")
	s.err = encode(&s.frame, data)
	if id != "" {
		s.frame.WriteString("id: " + id + "\n")
	}
	s.write("\n")
}

func (s *eventStream) write(text string) {
	if s.frame.WriteString(text); s.err == nil {
		_, s.err = s.frame.WriteTo(s.w)
	}
}

func (s *eventStream) flush() {
	if s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
}

func (s *eventStream) beat() {
	s.write(": alive\n\n")
	s.flush()
}

// follow shows a run's events, until the run ends or the client goes.
func (s *eventStream) follow(ctx context.Context, run *runs.Run, show func(position int, e engine.Event)) (runs.Outcome, error) {
	pulse := time.NewTicker(heartbeat)
	defer pulse.Stop()
	for next := 0; s.err == nil; {
		var more <-chan struct{}
		if next, more = run.Feed.Read(next, show); more == nil {
			return run.Wait(context.WithoutCancel(ctx))
		}
		if s.flush(); s.err != nil {
			break
		}
		select {
		case <-more:
		case <-pulse.C:
			s.beat()
		case <-ctx.Done():
			s.err = ctx.Err()
		}
	}
	return runs.Outcome{}, s.err
}

package server

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/server/runs"
)

// heartbeat is how long a stream may be silent, lest a proxy drop it.
const heartbeat = 15 * time.Second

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

// await sends what is buffered, and keeps the connection alive until ready is
// closed. It reports whether the client is still there.
func (s *eventStream) await(ctx context.Context, ready <-chan struct{}) bool {
	for s.err == nil {
		if s.err = http.NewResponseController(s.w).Flush(); s.err != nil {
			break
		}
		select {
		case <-ready:
			return true
		case <-ctx.Done():
			s.err = ctx.Err()
		case <-time.After(heartbeat):
			s.write(": alive\n\n")
		}
	}
	return false
}

// follow shows a run's events, until the run ends or the client goes.
func (s *eventStream) follow(ctx context.Context, run *runs.Run, show func(position int, e engine.Event)) (runs.Outcome, error) {
	for from := 0; ; {
		next, more := run.Feed.Read(from, show)
		if more == nil {
			return run.Wait(context.WithoutCancel(ctx))
		}
		if from = next; !s.await(ctx, more) {
			return runs.Outcome{}, s.err
		}
	}
}

package server

import (
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service/queue"
)

//go:embed openapi.yaml
var description []byte

var parsedDescription = sync.OnceValues(func() (parsed object, err error) {
	err = yaml.Unmarshal(description, &parsed)
	return parsed, err
})

func (s *server) openAPI(*web.Request) (any, error) { return parsedDescription() }

func (s *server) info(*web.Request) (any, error) {
	return object{
		"name": "graphrun", "version": s.Version, "trace": s.Trace, "watch": s.Watch,
		"flags": object{"assistants": true, "crons": false, "langsmith": false},
	}, nil
}

func (s *server) health(*web.Request) (any, error) { return object{"ok": true}, nil }

// readiness needs no key, so only the log says what is wrong with the database.
func (s *server) readiness(r *web.Request) (any, error) {
	if s.queue.Stopping() {
		return nil, queue.ErrStopping
	}
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if err := s.Service.Operator().Ping(ctx); err != nil {
		s.Log.Error("the database does not answer", "error", err)
		return nil, store.ErrUnusable
	}
	return s.health(r)
}

// requestEnded logs neither query nor body, which hold users' text.
func (s *server) requestEnded(r *http.Request, status int, took time.Duration) {
	s.metrics.countRequest(r.Pattern, status)
	level := slog.LevelDebug
	if status >= http.StatusBadRequest {
		level = slog.LevelInfo
	}
	s.Log.LogAttrs(r.Context(), level, "request",
		slog.String("method", r.Method), slog.String("path", r.URL.Path), slog.Int("status", status), milliseconds(took))
}

func (s *server) runEnded(o queue.Outcome) {
	s.metrics.countRun(o)
	level := slog.LevelInfo
	attributes := []slog.Attr{
		slog.String("flow", o.Flow), slog.String("thread", o.Thread), slog.String("run", o.ID),
		slog.String("status", string(o.Status)), milliseconds(o.UpdatedAt.Sub(o.CreatedAt)),
	}
	if o.Failure != nil {
		level, attributes = slog.LevelWarn, append(attributes, slog.String("error", o.Failure.Message))
	}
	if o.Result != nil && len(o.Result.Unanswered) > 0 {
		level, attributes = slog.LevelWarn, append(attributes, slog.String("unanswered_calls", strings.Join(o.Result.Unanswered, ",")))
	}
	s.Log.LogAttrs(context.Background(), level, "run", attributes...)
}

func milliseconds(d time.Duration) slog.Attr {
	return slog.Float64("ms", float64(d.Microseconds())/1000)
}

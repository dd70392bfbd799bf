// Package server offers flows over HTTP. It listens, checks who may call, logs,
// and drains. The protocols are the packages langgraph, openai, mcp and studio
// beneath it, and openapi.yaml describes every route.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/graphrun/graphrun/internal/app/server/mcp"
	"github.com/graphrun/graphrun/internal/app/server/token"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/queue"
)

// Config is what a server needs.
type Config struct {
	Service *service.Service // with its flows loaded
	Log     *slog.Logger
	Version string

	APIKey  string          // the operator's. Without it and Tokens, only local pages and programs are served
	Tokens  *token.Verifier // of end users; may be nil
	Origins []string        // of other pages that may call; "*" is all
	Limits
	Trace bool // keep the requests and replies of calls
	Watch bool // reload edited flows
}

// Limits bound what clients can make a server do.
type Limits struct {
	web.BodyLimits
	MaxRuns  int
	MaxQueue int
	queue.UserLimits
	Drain time.Duration // how long runs may go on once the server must stop
}

// DefaultLimits are those that apply unless flags say otherwise.
func DefaultLimits() Limits {
	return Limits{
		BodyLimits: web.BodyLimits{MaxBody: 4 << 20, MaxUpload: 48 << 20}, MaxRuns: 1024, MaxQueue: 1024,
		UserLimits: queue.UserLimits{UserRuns: 4, UserRate: 60}, Drain: 25 * time.Second,
	}
}

type object = map[string]any

type server struct {
	Config
	queue   *queue.Queue
	mcp     *mcp.Server
	metrics metrics
}

// Serve answers on listener until ctx ends, and then drains.
func Serve(ctx context.Context, listener net.Listener, config Config) (err error) {
	s := &server{Config: config, metrics: newMetrics()}
	var stop func()
	s.queue, stop, err = s.Service.Operator().StartQueue(ctx, queue.Config{
		MaxRuns: s.MaxRuns, MaxQueue: s.MaxQueue, UserLimits: s.UserLimits, Trace: s.Trace, Log: s.Log, OnEnd: s.runEnded,
	}, s.Watch)
	if err != nil {
		return err
	}
	defer stop()
	s.mcp = mcp.New(mcp.Config{Flows: s.Service.Operator().Flows(), Watch: s.Watch, Version: s.Version, Log: s.Log})

	httpServer := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: clientTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	s.Log.Info("listening", "address", listener.Addr().String())
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	return errors.Join(err, s.drain(context.WithoutCancel(ctx), httpServer))
}

// drain goes on listening while runs finish, so that their clients can still
// join or cancel them.
func (s *server) drain(ctx context.Context, httpServer *http.Server) error {
	running, waiting := s.queue.Load()
	s.Log.Info("stopping", "running", running, "waiting", waiting)
	forRuns, cancel := context.WithTimeout(ctx, s.Drain)
	defer cancel()
	s.queue.Close(forRuns)
	s.mcp.Close()

	forClients, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if httpServer.Shutdown(forClients) == nil {
		return nil
	}
	return httpServer.Close()
}

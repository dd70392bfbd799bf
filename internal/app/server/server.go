// Package server offers flows over HTTP: the LangGraph protocol, OpenAI's chat
// completions, and what the studio needs. openapi.yaml describes every route.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/runs"
)

// Config is what a server needs.
type Config struct {
	Store   store.Store
	Flows   *catalog.Catalog
	Log     *slog.Logger
	Version string

	APIKey  string   // without one, only local pages and programs are served
	Origins []string // of other pages that may call; "*" is all
	Limits
	Trace bool // keep the requests and replies of calls
	Watch bool // reload edited flows
}

// Limits bound what clients can make a server do.
type Limits struct {
	MaxBody  int64 // bytes
	MaxRuns  int
	MaxQueue int
	Drain    time.Duration // how long runs may go on once the server must stop
}

// DefaultLimits are those that apply unless flags say otherwise.
func DefaultLimits() Limits {
	return Limits{MaxBody: 4 << 20, MaxRuns: 1024, MaxQueue: 1024, Drain: 25 * time.Second}
}

type server struct {
	Config
	threads engine.Threads
	queue   *runs.Queue
	metrics metrics
}

// Serve answers on listener until ctx ends, and then drains.
func Serve(ctx context.Context, listener net.Listener, config Config) (err error) {
	s := &server{Config: config, threads: engine.NewThreads(config.Store)}
	s.queue, err = runs.Open(ctx, runs.Config{
		Store: s.Store, Flows: s.Flows, MaxRuns: s.MaxRuns, MaxQueue: s.MaxQueue, Trace: s.Trace, Log: s.Log, OnEnd: s.runEnded,
	})
	if err != nil {
		return err
	}
	// Chores go on during the drain, when another server may still cancel a run of ours.
	forChores, stop := context.WithCancel(context.WithoutCancel(ctx))
	var chores sync.WaitGroup
	defer chores.Wait()
	defer stop()
	s.startChores(forChores, &chores)

	web := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: patience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.Log.Info("listening", "address", listener.Addr().String())
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	return errors.Join(err, s.drain(context.WithoutCancel(ctx), web))
}

// drain goes on listening while runs finish, so that their clients can still
// join or cancel them.
func (s *server) drain(ctx context.Context, web *http.Server) error {
	running, waiting := s.queue.Load()
	s.Log.Info("stopping", "running", running, "waiting", waiting)
	forRuns, cancel := context.WithTimeout(ctx, s.Drain)
	defer cancel()
	s.queue.Close(forRuns)

	forClients, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if web.Shutdown(forClients) == nil {
		return nil
	}
	return web.Close()
}

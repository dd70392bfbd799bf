package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service/catalog"
	"github.com/graphrun/graphrun/internal/service/queue"
	"github.com/graphrun/graphrun/internal/service/runner"
)

const (
	adoptInterval = time.Second
	watchInterval = 300 * time.Millisecond
	cleanInterval = time.Hour
)

// LoadFlows compiles the flows that a server is to offer. What is wrong with one is in its File.
func (o Operator) LoadFlows(ctx context.Context, paths []string, log *slog.Logger) (_ *catalog.Catalog, err error) {
	s := o.service
	if err := s.JoinCluster(ctx); err != nil {
		return nil, err
	}
	s.flows, err = catalog.Load(catalog.Config{
		Paths: paths, Options: s.CompileOptions(), Log: log, Ready: s.Ready,
		Runner: func(graph *engine.Graph) runner.Runner { return s.runner(graph, s.config.Notify) },
	})
	s.closeLater(s.flows)
	return s.flows, err
}

// Flows returns the flows that LoadFlows has loaded.
func (c Client) Flows() *catalog.Catalog { return c.service.flows }

// RunnableFlow returns a loaded flow, unless its runs would lack something here.
func (c Client) RunnableFlow(name string) (*catalog.Flow, error) {
	flow, err := c.Flows().Find(name)
	switch {
	case err != nil, flow.Unready == nil:
	case c.endUser != nil:
		err = refusef("the flow %q cannot run on this server", name)
	default:
		err = refusef("the flow %q cannot run on this server: %v", name, flow.Unready)
	}
	return flow, err
}

// StartQueue makes the process execute queued runs of the loaded flows, adopt
// those of dead servers, and remove what has expired. With watch it reloads
// edited flows. Close the queue, and then call stop.
func (o Operator) StartQueue(ctx context.Context, config queue.Config, watch bool) (_ *queue.Queue, stop func(), err error) {
	s := o.service
	config.Flows, config.RemoveThread = s.flows, o.Threads.remove
	if err := s.queue.Start(ctx, config); err != nil {
		return nil, nil, err
	}
	// These go on during a drain, when another server may still cancel a run of ours.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	logFailure := func(what string, err error) {
		if err != nil && ctx.Err() == nil {
			config.Log.Error(what+" failed", "error", err)
		}
	}
	adopt := func() { logFailure("adopting runs", s.queue.AdoptOrphans(ctx)) }
	adopt() // what an earlier process accepted goes before anything new

	var background sync.WaitGroup
	background.Go(func() { every(ctx, adoptInterval, adopt) })
	background.Go(func() { every(ctx, cleanInterval, func() { logFailure("sweeping", o.dropExpired(ctx, config.Log)) }) })
	if watch {
		background.Go(func() { every(ctx, watchInterval, s.flows.Reload) })
	}
	return s.queue, func() { cancel(); background.Wait() }, nil
}

// every calls work at once, and after each interval until ctx ends.
func every(ctx context.Context, interval time.Duration, work func()) {
	for ctx.Err() == nil {
		work()
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
}

func (o Operator) dropExpired(ctx context.Context, log *slog.Logger) error {
	tidyErr := o.service.store.Tidy(ctx)
	memories, memoryErr := o.memory().Prune(ctx, nil, time.Time{})
	answers, cacheErr := o.service.store.SweepCache(ctx, time.Now())
	if memories+answers > 0 {
		log.Info("swept what had expired", "memories", memories, "cached_answers", answers)
	}
	return errors.Join(tidyErr, memoryErr, cacheErr, o.service.queue.DropStale(ctx))
}

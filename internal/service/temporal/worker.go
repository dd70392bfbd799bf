package temporal

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/graphrun/graphrun/internal/service/remote"
)

// drain is how long runs may go on once a worker is told to stop. Then they
// save their work and move to another.
const drain = 20 * time.Second

// linger is how long a stopping worker stays after its last run. Callers wait
// for the run's workflow to close, and no other worker may be left to do that.
const linger = time.Second

func (s *scheduler) Work(ctx context.Context, w *remote.Worker, concurrency int) error {
	// A workflow cached by a dead worker would wait for it; ours is quick to replay.
	worker.SetStickyWorkflowCacheSize(0)
	fatal := make(chan error, 1+len(w.Flows))
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: concurrency,
		WorkerStopTimeout:                  drain,
		OnFatalError:                       func(err error) { fatal <- err },
	}
	shared := worker.New(s.client, s.queue, options)
	shared.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: workflowName})
	s.register(shared, cancelActivity, w.Cancel)
	if err := shared.Start(); err != nil {
		return err
	}
	var lastEnd atomic.Int64
	defer func() {
		time.Sleep(linger - time.Since(time.UnixMilli(lastEnd.Load())))
		shared.Stop()
	}()

	var pollers []worker.Worker
	options.DisableWorkflowWorker = true
	for _, flow := range w.Flows {
		poller := worker.New(s.client, flowQueue(s.queue, flow.ID()), options)
		s.register(poller, advanceActivity, func(ctx context.Context, job remote.Job) error {
			defer func() { lastEnd.Store(time.Now().UnixMilli()) }()
			return w.Advance(ctx, flow, job, int(activity.GetInfo(ctx).Attempt))
		})
		pollers = append(pollers, poller)
	}
	return serve(ctx, pollers, fatal)
}

func serve(ctx context.Context, pollers []worker.Worker, fatal <-chan error) error {
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for _, poller := range pollers {
		if err := poller.Start(); err != nil {
			return err
		}
		defer stopping.Go(poller.Stop)
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

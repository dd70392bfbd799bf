package temporal

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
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

// These names, and the order of the workflow's commands, are in the histories
// of runs under way, so a later release must keep them.
const (
	workflowName    = "graphrun.Run"
	advanceActivity = "graphrun.Advance"
	cancelActivity  = "graphrun.Cancel"
)

const (
	heartbeatEvery   = 2500 * time.Millisecond
	heartbeatTimeout = 10 * time.Second // after which a worker counts as dead
	longestRun       = 365 * 24 * time.Hour
)

// runWorkflow has one activity, however many steps the run takes. Its retries
// leave no events, so the history stays a dozen entries long.
func runWorkflow(ctx workflow.Context, job remote.Job) error {
	options := workflow.ActivityOptions{
		TaskQueue:           flowQueue(workflow.GetInfo(ctx).TaskQueueName, job.Flow),
		StartToCloseTimeout: longestRun,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 3 * time.Second},
	}
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), advanceActivity, job).Get(ctx, nil)
	if ctx.Err() == nil {
		return err
	}
	// Any worker can cancel, since there may be none left with the flow's version.
	options.TaskQueue = ""
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), cancelActivity, job).Get(ctx, nil); err != nil {
		return err
	}
	return workflow.ErrCanceled
}

var errUnwanted = errors.New("the workflow was cancelled or has ended")

// register adds an activity that heartbeats for as long as it works.
func (s *scheduler) register(w worker.Worker, name string, work func(context.Context, remote.Job) error) {
	w.RegisterActivityWithOptions(func(ctx context.Context, job remote.Job) error {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		go func() {
			for {
				select {
				case <-time.After(heartbeatEvery):
					if !s.heartbeat(ctx) {
						stop(errUnwanted)
					}
				case <-ctx.Done():
					return
				}
			}
		}()
		if err := work(ctx, job); !errors.Is(context.Cause(ctx), errUnwanted) {
			return err
		}
		return nil // the workflow knows why
	}, activity.RegisterOptions{Name: name})
}

// heartbeat reports whether the activity's work is still wanted.
//
// The SDK's own heartbeat stops an activity when Temporal is slow or has timed
// it out, and the calls in flight would be paid for twice. This one lets the work
// go on: a second attempt waits for the thread's lease, and then finds it done.
func (s *scheduler) heartbeat(ctx context.Context) bool {
	info := activity.GetInfo(ctx)
	err := s.client.RecordActivityHeartbeat(ctx, info.TaskToken)
	if _, timedOut := errors.AsType[*serviceerror.NotFound](err); !timedOut {
		return !temporal.IsCanceledError(err)
	}
	described, err := s.client.DescribeWorkflow(ctx, info.WorkflowExecution.ID, info.WorkflowExecution.RunID)
	if err != nil {
		return isTransient(err)
	}
	return described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING &&
		!described.RawResponse.GetWorkflowExtendedInfo().GetCancelRequested()
}

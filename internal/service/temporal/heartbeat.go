package temporal

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/graphrun/graphrun/internal/service/remote"
)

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

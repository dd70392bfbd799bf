package temporal

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/graphrun/graphrun/internal/service/remote"
)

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

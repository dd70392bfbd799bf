// Package temporal schedules runs over workers with Temporal. It is linked only
// into graphrun-cluster, because the SDK doubles the time that a process takes to start.
package temporal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/service/remote"
)

type scheduler struct {
	client client.Client
	queue  string // of the workflows; each version of a flow has another for its runs
	log    func(string)
}

// Dial is a remote.Dial.
func Dial(ctx context.Context, s remote.Settings) (remote.Scheduler, error) {
	options := client.Options{HostPort: s.Address, Namespace: s.Namespace, Logger: logger{s.Log}}
	var err error
	if options.ConnectionOptions.TLS, err = tlsConfig(s); err != nil {
		return nil, err
	}
	if s.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.APIKey)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", s.Address, err)
	}
	// A key may be allowed to run workflows and not this, so only a plain no counts.
	_, err = c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: s.Namespace})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		c.Close()
		return nil, fmt.Errorf("the Temporal server at %s has no namespace %q", s.Address, s.Namespace)
	}
	return &scheduler{c, s.TaskQueue, s.Log}, nil
}

// tlsConfig returns nil for a plain connection. An API key never travels over one.
func tlsConfig(s remote.Settings) (*tls.Config, error) {
	if !s.TLS && s.APIKey == "" && s.CAFile == "" && s.CertFile == "" && s.KeyFile == "" {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", s.CAFile)
		}
	}
	if (s.CertFile == "") != (s.KeyFile == "") {
		return nil, errors.New("a client certificate and its key must be given together")
	}
	if s.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", s.CertFile, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func (s *scheduler) Close() error {
	s.client.Close()
	return nil
}

// flowQueue is polled only by workers that have this very version of the flow.
func flowQueue(base string, flow remote.FlowID) string {
	return base + "/" + flow.Name + "@" + flow.Hash
}

// A logger passes on the SDK's warnings and errors.
type logger struct{ log func(string) }

func (logger) Debug(string, ...any)               {}
func (logger) Info(string, ...any)                {}
func (l logger) Warn(message string, args ...any) { l.Error(message, args...) }

func (l logger) Error(message string, args ...any) {
	for i := 0; i+1 < len(args); i += 2 {
		if args[i] == "Error" {
			message = fmt.Sprintf("%s: %v", strings.TrimSuffix(message, "."), args[i+1])
		}
	}
	l.log("Temporal: " + message)
}

// requestMemo says which request a workflow serves.
const requestMemo = "request"

// Run names the workflow after the thread. Temporal keeps one open workflow to a
// name, so a run whose worker has died is not overtaken by the thread's next.
func (s *scheduler) Run(ctx context.Context, job remote.Job, hooks remote.Hooks) error {
	var run client.WorkflowRun
	err := s.retry(ctx, func() (err error) {
		run, err = s.start(ctx, job, hooks)
		return err
	})
	if err == nil {
		err = s.await(ctx, run, job, hooks)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), engine.ErrCancelled), temporal.IsCanceledError(err):
		return engine.ErrCancelled
	default:
		return fmt.Errorf("running through Temporal: %w", err)
	}
}

// start returns the job's workflow, once the thread's earlier ones have ended.
func (s *scheduler) start(ctx context.Context, job remote.Job, hooks remote.Hooks) (client.WorkflowRun, error) {
	options := client.StartWorkflowOptions{
		ID: s.queue + "/" + job.Thread, TaskQueue: s.queue, Memo: map[string]any{requestMemo: job.Request},
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	for queued := false; ; queued = true {
		// Giving up halfway would leave it unknown whether there is a workflow to cancel.
		run, err := s.client.ExecuteWorkflow(context.WithoutCancel(ctx), options, workflowName, job)
		open, isTaken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err)
		if !isTaken {
			return run, err
		}
		run = s.client.GetWorkflow(ctx, options.ID, open.RunId)
		if request, err := s.requestOf(context.WithoutCancel(ctx), run); err != nil {
			return nil, err
		} else if request == job.Request {
			return run, nil // from an earlier try, or from before this front end restarted
		}
		if !queued {
			if err := hooks.Queued(); err != nil {
				return nil, err
			}
		}
		if _ = run.Get(ctx, nil); ctx.Err() != nil { // how it ends is its own caller's concern
			return nil, ctx.Err()
		}
	}
}

func (s *scheduler) requestOf(ctx context.Context, run client.WorkflowRun) (request string, err error) {
	described, err := s.client.DescribeWorkflow(ctx, run.GetID(), run.GetRunID())
	if err != nil {
		return "", err
	}
	err = described.GetMemoValue(requestMemo, &request)
	return request, err
}

func (s *scheduler) await(ctx context.Context, run client.WorkflowRun, job remote.Job, hooks remote.Hooks) error {
	const unservedAfter = 3 * time.Second
	brief, cancel := context.WithTimeout(ctx, unservedAfter)
	err := run.Get(brief, nil)
	cancel()
	if err != nil && ctx.Err() == nil && !hasEnded(err) {
		queue, describeErr := s.client.DescribeTaskQueue(ctx, flowQueue(s.queue, job.Flow), enums.TASK_QUEUE_TYPE_ACTIVITY)
		if describeErr == nil && len(queue.GetPollers()) == 0 {
			hooks.Unserved()
		}
		err = s.retry(ctx, func() error { return run.Get(ctx, nil) })
	}
	if err == nil || !errors.Is(context.Cause(ctx), engine.ErrCancelled) {
		return err
	}
	// With no worker alive the cancellation waits in Temporal, and the caller need not.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*heartbeatTimeout)
	defer cancel()
	if err := s.client.CancelWorkflow(ctx, run.GetID(), run.GetRunID()); err != nil {
		if _, ended := errors.AsType[*serviceerror.NotFound](err); !ended {
			s.log("Temporal: a run could not be cancelled: " + err.Error())
		}
	} else if s.isUnstarted(ctx, run) {
		return engine.ErrCancelled
	}
	return run.Get(ctx, nil)
}

// isUnstarted reports a cancelled workflow that no worker has seen, so that none will begin its run.
func (s *scheduler) isUnstarted(ctx context.Context, run client.WorkflowRun) bool {
	const ownEvents = 3 // its start, its first task's scheduling, and the cancellation
	described, err := s.client.DescribeWorkflow(ctx, run.GetID(), run.GetRunID())
	return err == nil && described.RawResponse.GetWorkflowExecutionInfo().GetHistoryLength() <= ownEvents
}

func hasEnded(err error) bool {
	_, ended := errors.AsType[*temporal.WorkflowExecutionError](err)
	return ended
}

// retry repeats a request for as long as Temporal is slow or away. The
// workflow may be running all the same, so giving up would report a false failure.
func (s *scheduler) retry(ctx context.Context, request func() error) error {
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := request()
		if !isTransient(err) {
			err = backoff.Permanent(err)
		}
		return nil, err
	},
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 10 * time.Second}),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { s.log("Temporal: trying again after: " + err.Error()) }))
	return err
}

func isTransient(err error) bool {
	transient := []codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled, codes.Aborted}
	return err != nil && !hasEnded(err) && (errors.Is(err, context.DeadlineExceeded) || slices.Contains(transient, serviceerror.ToStatus(err).Code()))
}

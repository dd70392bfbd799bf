// Package remote has runs executed by workers in other processes.
//
// A [Runner] leaves its request in a [Mailbox] and gives a [Scheduler] the ids.
// Whichever [Worker] the scheduler picks serves the request with an ordinary
// engine.Runner, and sends events and the outcome back through the mailbox. The
// request's id is the engine's idempotency key, so a second worker goes on where
// the first stopped.
package remote

import (
	"context"
	"io"
	"time"

	"github.com/graphrun/graphrun/engine"
)

// A Mailbox is a place that front ends and workers share.
type Mailbox interface {
	// RequestID is the same for the same arguments, and shows neither.
	RequestID(thread, key string) string
	Post(ctx context.Context, id, owner string, request []byte) error
	Open(ctx context.Context, id string) (request, outcome []byte, err error)
	Finish(ctx context.Context, id string, outcome []byte) error
	Discard(ctx context.Context, id string) error
	Sweep(ctx context.Context, after time.Duration) error

	Publish(ctx context.Context, id string, events []byte) error
	Collect(ctx context.Context, id string) ([][]byte, error)
	Follow(id string) (wake <-chan struct{}, stop func())
}

// A Job is all that a scheduler learns of a request.
type Job struct {
	Request string
	Thread  string // a digest of its id
	Flow    FlowID
}

// A FlowID names one version of a flow.
type FlowID struct {
	Name string
	Hash string
}

// Hooks let a Runner take part in a job's wait.
type Hooks struct {
	// Queued is called if an earlier job of the thread must end first.
	Queued func() error
	// Unserved is called if the job waits because no worker has its flow.
	Unserved func()
}

// A Scheduler gets jobs to workers, one at a time for each thread, and to
// another worker if the first dies.
type Scheduler interface {
	// Run returns once a worker has finished the job. If ctx ends with the cause
	// engine.ErrCancelled, the job is cancelled and that is returned; with any
	// other cause the job goes on.
	Run(ctx context.Context, job Job, hooks Hooks) error
	// Work serves jobs until ctx ends, at most concurrency at a time for each flow.
	Work(ctx context.Context, worker *Worker, concurrency int) error
	io.Closer
}

// Settings say how to reach a scheduler.
type Settings struct {
	Address, Namespace, TaskQueue, APIKey string
	TLS                                   bool
	CAFile, CertFile, KeyFile             string
	Log                                   func(string) // receives warnings
}

// Dial connects to a scheduler.
type Dial func(context.Context, Settings) (Scheduler, error)

// A request is one call of a runner.
type request struct {
	input   engine.Input
	options engine.Options
	observe bool
}

// An outcome is what the call returned. Its result lacks the state, which is in the store.
type outcome struct {
	result *engine.Result
	err    error
}

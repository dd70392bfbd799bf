package batch

import (
	"context"
	"errors"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
)

// An interruptedRunner sees an interrupt that has not reached the rest of the batch yet.
type interruptedRunner struct {
	*engine.Runner
	interrupt context.CancelFunc
}

func (r interruptedRunner) Start(ctx context.Context, _ engine.Input, _ engine.Options) (*engine.Result, error) {
	r.interrupt()
	return nil, ctx.Err()
}

func TestAnInterruptFailsNoLine(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	b := &batch{runner: interruptedRunner{interrupt: interrupt}}
	b.stopped, b.stop = context.WithCancelCause(t.Context())
	b.records = &records{store: store.InMemory(), ns: store.Namespace{"", "batches", "b"}, failed: b.stop}
	j := &job{}
	b.newRecord(j, "")
	b.runJob(ctx, j, &thread{})
	if j.result != nil || !errors.Is(context.Cause(b.stopped), context.Canceled) {
		t.Errorf("the line has the result %+v, and the batch stopped with %v", j.result, context.Cause(b.stopped))
	}
}

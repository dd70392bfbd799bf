package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A FailedStep is a try of a step that failed its run. It changed nothing and
// made no checkpoint, so its ID is empty and its Parent is where the run stood.
type FailedStep struct {
	Checkpoint
	Failure   Failure
	Exchanges []Exchange // kept by Options.Trace
}

// recordFailure keeps the failure, which the run's record forgets once it goes on.
func (inv *invocation) recordFailure(failure *Failure) {
	step := FailedStep{Checkpoint: Checkpoint{
		Parent: inv.state.id, Source: FromStep, Step: inv.state.step + 1, CreatedAt: inv.now().UTC(), Next: inv.state.next,
	}}
	var trace []TracedCall
	if latest := &inv.graph.latest; latest.checkpoint == nil { // else no step was begun, as at max_steps
		trace = latest.effects.trace
		for _, node := range latest.nodes {
			if own, failed := errors.AsType[*Failure](node.err); failed {
				node.Caught = append(slices.Clip(node.Caught), *own)
			}
			node.Changes = nil
			step.Nodes = append(step.Nodes, node.NodeRun)
		}
	}
	var w, checkpoint wire.Writer
	writeCheckpoint(&checkpoint, &step.Checkpoint)
	w.Bytes(checkpoint)
	writeFailure(&w, *failure)
	w.Bytes(encodeTrace(trace))
	inv.put(tableFailures, step.Parent+newOrderedID(), w)
}

func decodeFailedStep(body []byte) (step FailedStep, trace []TracedCall, err error) {
	r := wire.NewReader(string(body))
	checkpointErr := step.decode(store.Record{Body: []byte(r.Text())})
	step.Failure = readFailure(r)
	trace, err = decodeTrace([]byte(r.Text()), true)
	step.Exchanges = exchangesIn(trace)
	return step, trace, cmp.Or(r.Close(), checkpointErr, err)
}

// FailedSteps returns the steps that failed, by the checkpoint that they follow and the oldest first.
func (t Threads) FailedSteps(ctx context.Context, id string) (map[string][]FailedStep, error) {
	return readThread(ctx, t.store, id, view.failedSteps)
}

func (v view) failedSteps() (map[string][]FailedStep, error) {
	steps := map[string][]FailedStep{}
	return steps, v.each(store.Range{Table: tableFailures}, func(record store.Record) error {
		step, _, err := decodeFailedStep(record.Body)
		steps[step.Parent] = append(steps[step.Parent], step)
		return damaged(v.ID, "a failed step", err)
	})
}

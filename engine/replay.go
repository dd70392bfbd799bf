package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
)

// A replay plays a stored thread with two versions of its flow. Each has a player, which
// takes steps as a run does, but makes no call and stores nothing. The old version goes
// first through each segment of the history: it must do what the history says, and notes
// its calls and routes. The new version follows, and is compared with those notes.

// Replay plays the line of history that leads to a thread's head with two versions of its
// flow. It calls nothing outside, writes nothing and takes no lock.
func (t Threads) Replay(ctx context.Context, id string, comparison Comparison) (Replayed, error) {
	line, err := t.readLine(ctx, id)
	if err != nil {
		return Replayed{}, err
	}
	r := &threadReplay{threads: t, line: line, comparison: comparison}
	r.begin(newThreadState(), newThreadState())
	for step, err := range line.steps(ctx) {
		if err == nil {
			err = r.play(ctx, step)
		}
		if err != nil {
			return Replayed{}, err
		}
		if r.Mismatch != Reproduced && r.Own { // no later run would be taken for a fresh start
			break
		}
	}
	if r.Mismatch == Reproduced {
		r.follow(ctx)
	}
	return r.Replayed, context.Cause(ctx)
}

// A threadReplay takes the two players through one thread.
type threadReplay struct {
	Replayed
	threads    Threads
	line       *line
	comparison Comparison
	old        *leader
	next       *follower
	segment    *segment // that the old version is in
}

func (r *threadReplay) begin(old, next *threadState) {
	r.old, r.next, r.segment = newLeader(r.line.header, old, r.comparison), newFollower(r.line.header, next, r.comparison), nil
}

// beginAt starts both players from a stored state.
func (r *threadReplay) beginAt(ctx context.Context, checkpoint string) error {
	r.Replayed = Replayed{Partial: true}
	return viewThread(ctx, r.threads.store, r.line.header.ID, func(v view) error {
		old, oldErr := v.stateAt(checkpoint)
		next, nextErr := v.stateAt(checkpoint)
		if err := errors.Join(oldErr, nextErr); err != nil {
			return err
		}
		r.begin(old, next)
		return nil
	})
}

func (r *threadReplay) play(ctx context.Context, step *storedStep) error {
	if step.Parent == "" && !step.IsFirst() { // what led to it was pruned
		if err := r.beginAt(ctx, step.ID); err != nil {
			return err
		}
		step.Checkpoint = &Checkpoint{Source: FromUpdate, run: step.Checkpoint.run, CreatedAt: step.CreatedAt, Next: step.Next}
	}
	if step.isOrdinary() {
		if r.Mismatch == Reproduced {
			r.fail(r.old.step(ctx, r.segment, step))
		}
		return nil
	}
	if r.Mismatch == Reproduced {
		r.follow(ctx)
	}
	before, after, err := r.comparison.Versions(step.run.vars)
	if err != nil { // the run's vars do not fit
		r.fail(Refused)
		return nil //nolint:nilerr // It is this thread's fault alone.
	}
	isOwn := step.run.flowHash == before.Hash
	if r.Mismatch != Reproduced {
		if !isOwn || step.Source != FromInput {
			return nil
		}
		if err := r.beginAt(ctx, step.Parent); err != nil {
			return err
		}
	}
	r.Own = r.Own || isOwn
	if r.segment, err = newSegment(step, before, after); err == nil {
		r.fail(r.old.open(r.segment))
	}
	return err
}

func (r *threadReplay) fail(mismatch Mismatch) {
	if r.Mismatch = mismatch; mismatch != Reproduced {
		r.Turns, r.Stopped = 0, false
		r.comparison.Forget()
	}
}

// follow takes the new version through the segment that the old one has finished.
func (r *threadReplay) follow(ctx context.Context) {
	if r.segment != nil && !r.next.ended {
		r.old.close(r.segment)
		r.next.play(ctx, r.segment)
		r.Turns, r.Stopped = r.next.turns, r.next.stopped
	}
}

// A segment is an input or an edit, and the steps up to the next. It holds what the
// old version did in them, under the names that nodes have in the new one.
type segment struct {
	opening       *storedStep
	before, after *program

	given     []Change       // by whoever opened it, without what the flow's defaults imply
	values    map[string]any // the state with those, if the versions declare it differently
	intercept int
	visits    map[string][]*visit
	routes    map[string][]*route // see player.planned
	steps     int
	next      []string        // where it ended
	said      []value.Message // in the run so far
}

func newSegment(opening *storedStep, before, after *Graph) (*segment, error) {
	old, oldErr := before.link()
	next, nextErr := after.link()
	return &segment{opening: opening, before: old, after: next, intercept: NoIndex}, errors.Join(oldErr, nextErr)
}

func (s *segment) migrates() bool { return s.before.layout.hash != s.after.layout.hash }

func sameNames(a, b []string) bool {
	return slices.Equal(a, b) || len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// shift removes and returns the first element under key, or nil.
func shift[K comparable, T any](queues map[K][]*T, key K) *T {
	queue := queues[key]
	if len(queue) == 0 {
		return nil
	}
	queues[key] = queue[1:]
	return queue[0]
}

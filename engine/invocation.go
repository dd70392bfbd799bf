package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// An invocation is one call of the Runner: a session, and the steps taken in it.
type invocation struct {
	session
	walk       walk
	store      store.Store
	options    Options
	clock      Clock
	emitMu     sync.Mutex
	replayOnly bool // calls that the journal lacks are not made
	reusable   bool // the frame is the committed head, fit for the next invocation

	said      []string
	path      []string
	usage     Usage
	questions []Question // newly asked

	// Events are held back until the request is sure not to be refused.
	accepted bool
	held     []Event
}

func (inv *invocation) now() time.Time { return inv.clock.Now().Truncate(time.Microsecond) }

func (inv *invocation) save(ctx context.Context) error { return inv.commit(ctx, inv.now()) }

// uniqueID returns the id of something in the current step, known there by name.
func (inv *invocation) uniqueID(name string) string {
	return hexDigest(inv.header.ID, inv.run.id, strconv.Itoa(inv.frame.step), name)
}

func (inv *invocation) spend(u Usage) {
	inv.addUsage(u)
	inv.mu.Lock()
	defer inv.mu.Unlock()
	inv.usage.add(u)
}

func (inv *invocation) record(c *Checkpoint) {
	inv.append(c, inv.now())
	if inv.observed() {
		inv.emit(Event{Kind: EventStep, Checkpoint: c, State: inv.frame.state()})
	}
}

// advance takes steps until the run ends or must stop, and commits that.
// A resumed run passes the pause that it may be standing at.
func (inv *invocation) advance(ctx context.Context, resumed bool) {
	inv.setStatus(Running, nil)
	inv.accept()
	status, err := inv.loop(ctx, resumed)
	var failure *Failure
	switch {
	case err == nil:
	case errors.Is(err, ErrWaiting):
		status = Waiting
	case errors.Is(context.Cause(ctx), ErrCancelled):
		inv.cancelRun(ctx)
		status = Cancelled
	case ctx.Err() != nil:
		status = Unfinished
	default:
		status = Failed
		if failure, _ = err.(*Failure); failure == nil { //nolint:errorlint // a wrapped one has more to say
			failure = failureOf("", NoIndex, err)
		}
	}
	inv.setStatus(status, failure)
	if err := inv.save(ctx); err != nil {
		inv.setStatus(Failed, failuref(kindStore, "%v", err))
		inv.questions = nil
	}
	inv.reusable = inv.run.status != Failed
}

func (inv *invocation) loop(ctx context.Context, resumed bool) (Status, error) {
	limit := cmp.Or(inv.options.MaxSteps, inv.walk.MaxSteps, defaultMaxSteps)
	for steps := 0; len(inv.frame.next) > 0; steps++ {
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case (steps > 0 || !resumed) && inv.mustPause():
			return Paused, nil
		case steps == limit:
			return "", inv.walk.outOfSteps(limit)
		}
		if err := inv.step(ctx); err != nil {
			return "", err
		}
		if len(inv.pending) >= maxPending {
			if err := inv.save(ctx); err != nil {
				return "", err
			}
		}
	}
	return Done, nil
}

func (inv *invocation) mustPause() bool {
	return slices.ContainsFunc(inv.options.PauseBefore, func(node string) bool { return slices.Contains(inv.frame.next, node) })
}

func (inv *invocation) step(ctx context.Context) error {
	var result stepResult
	resumed := inv.journal.stored
	err := inv.walk.step(ctx, inv.journal.begin(inv.now()), &result)
	inv.said = append(inv.said, result.ledger.said...)
	for i := range result.nodes {
		node := &result.nodes[i]
		// A node that finished in an earlier invocation was only replayed in this one.
		replayed := (resumed || err != nil) && node.err == nil && !inv.journal.show(digest("ran", node.Name)) && !node.ledger.fresh
		if !node.Skipped && !replayed {
			inv.path = append(inv.path, node.Name)
		}
	}
	if err != nil {
		if errors.Is(err, ErrWaiting) {
			inv.ask(result.ledger.waitingOn)
		}
		inv.journal.keepShown()
		return err
	}
	inv.journal.end()
	inv.record(result.checkpoint)
	if len(result.ledger.exchanges) > 0 {
		inv.put(tableTraces, result.checkpoint.ID, encodeExchanges(result.ledger.exchanges))
	}
	return nil
}

func (inv *invocation) ask(keys []string) {
	fresh := inv.journal.publish(keys)
	for _, key := range keys {
		if fresh[key] {
			question := inv.journal.question(inv.header.ID, inv.frame, key)
			inv.questions = append(inv.questions, question)
			inv.said = append(inv.said, question.Text)
		}
	}
}

func (inv *invocation) result() *Result {
	r := describe(inv.header, inv.frame, inv.run, inv.journal)
	r.Reply, r.Path, r.Usage = strings.Join(inv.said, "\n\n"), inv.path, inv.usage
	return r
}

func describe(header store.Thread, f *frame, run *run, j *journal) *Result {
	r := &Result{
		Thread: header.ID, User: header.User, Flow: header.Flow, Run: run.id, Vars: run.vars, Status: run.status,
		Checkpoint: f.id, State: f.state(), Next: f.next, Failure: run.failure,
	}
	if run.status == Waiting {
		r.Questions = j.questions(header.ID, f)
	}
	return r
}

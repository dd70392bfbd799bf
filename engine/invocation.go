package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// An invocation is one call of the Runner: a locked thread, and the steps taken on it.
type invocation struct {
	commitBuffer
	graph      graphRun
	store      store.Store
	options    Options
	clock      Clock
	emitMu     sync.Mutex
	replayOnly bool    // calls that the journal lacks are not made
	player     *player // nil unless a stored thread is being replayed
	reusable   bool    // the state is the committed head, fit for the next invocation

	uploads      []upload       // the files of the request
	attached     []value.File   // to its message or answer
	opened       sync.Map       // the ids of the files that tasks have opened
	journalNames map[string]any // see journalName

	said       []string
	path       []string
	stepInPath int // where the current step begins in path
	usage      Usage
	overBudget atomic.Pointer[budgetError]
	newlyAsked map[string]bool // by question id

	// Events are held back until the request is sure not to be refused.
	accepted bool
	held     []Event
}

func (inv *invocation) now() time.Time { return inv.clock.Now().Truncate(time.Microsecond) }

func (inv *invocation) save(ctx context.Context) error { return inv.commit(ctx, inv.now()) }

// uniqueID returns the id of something in the current step, known there by name.
func (inv *invocation) uniqueID(name string) string {
	return hexDigest(inv.header.ID, inv.run.id, strconv.Itoa(inv.state.step), name)
}

func (inv *invocation) record(c *Checkpoint) {
	inv.append(c, &inv.graph.before, inv.now())
	// An edit after a run's end is no part of it. A run from format 1 has no checkpoint, and gets none.
	if inv.run.checkpoint != "" && inv.run.status.open() {
		inv.run.checkpoint = c.ID // saved with its next status
	}
	if inv.observed() {
		inv.emit(Event{Kind: EventStep, Checkpoint: c, State: inv.state.declared()})
	}
}

// advance takes steps until the run ends or must stop, and commits that.
func (inv *invocation) advance(ctx context.Context) {
	// A resumed run must not stop again at the same pause, nor inside a step that has begun.
	passPause := inv.run.status == Paused || inv.run.status == Failed || len(inv.journal.entries) > 0
	inv.run.budget = inv.run.budget.replacedBy(inv.options.Budget)
	inv.setStatus(Running, nil)
	inv.accept()
	status, err := inv.loop(ctx, passPause)
	inv.overBudget.Store(nil)
	var failure *Failure
	switch {
	case err == nil:
		if names := inv.state.unansweredCalls(); status == Done && names != nil {
			inv.emit(unansweredNotice("the run", names))
		}
	case errors.Is(context.Cause(ctx), ErrCancelled):
		inv.cancelRun(ctx)
		status = Cancelled
	case errors.Is(err, ErrWaiting):
		status = Waiting
	case ctx.Err() != nil:
		status = Unfinished
	default:
		status = Failed
		if failure, _ = err.(*Failure); failure == nil { //nolint:errorlint // a wrapped Failure must keep its wrapper's message
			failure = failureOf("", NoIndex, err)
		}
		inv.recordFailure(failure)
	}
	inv.setStatus(status, failure)
	if err := inv.save(ctx); err != nil {
		inv.setStatus(Failed, failuref(kindStore, "%v", err))
	}
	inv.reusable = inv.commitErr == nil
}

func (inv *invocation) loop(ctx context.Context, passPause bool) (Status, error) {
	limit := cmp.Or(inv.options.MaxSteps, inv.graph.MaxSteps, defaultMaxSteps)
	for steps := 0; len(inv.state.next) > 0; passPause = false {
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case !passPause && inv.mustPause():
			return Paused, nil
		}
		if err := inv.graph.countStep(&steps, limit); err != nil {
			return "", err
		}
		if err := inv.step(ctx); err != nil {
			return "", err
		}
		if inv.isFull() && len(inv.state.next) > 0 {
			if err := inv.save(ctx); err != nil {
				return "", err
			}
		}
	}
	return Done, nil
}

func (inv *invocation) mustPause() bool {
	return slices.ContainsFunc(inv.options.PauseBefore, func(node string) bool {
		return slices.Contains(inv.state.next, node) && !inv.state.isContinuing(node)
	})
}

func (inv *invocation) step(ctx context.Context) error {
	result := &inv.graph.latest
	resumed := inv.journal.stored
	err := inv.graph.step(ctx, inv.beginStep())
	inv.say(result.effects.said)
	inv.keepDialogue(result.checkpoint, result.effects.said)
	earlierTry := inv.path[inv.stepInPath:]
	for i := range result.nodes {
		node := &result.nodes[i]
		// A node that finished in an earlier invocation was only replayed in this one.
		replayed := (resumed || err != nil) && node.err == nil && !inv.journal.show(digest("ran", inv.journalName(node.Name))) && !node.effects.fresh
		listed := slices.Contains(earlierTry, node.Name) || inv.state.isContinuing(node.Name) && slices.Contains(inv.path, node.Name)
		if !node.Skipped && !replayed && !listed {
			inv.path = append(inv.path, node.Name)
		}
		if err != nil && node.effects.shownToUser {
			inv.journal.put(inv.spokeKey(node.Name), &entry{})
		}
	}
	if err != nil {
		if errors.Is(err, ErrWaiting) {
			inv.ask(result.effects.waitingOn)
		}
		inv.journal.keepShown()
		return err
	}
	inv.stepInPath = len(inv.path)
	inv.journal.end()
	inv.record(result.checkpoint)
	if len(result.effects.trace) > 0 {
		inv.put(tableTraces, result.checkpoint.ID, packTrace(encodeTrace(result.effects.trace), inv.state))
	}
	return nil
}

// beginStep returns the step's time. That and run.usage stay the same if the step runs again.
func (inv *invocation) beginStep() time.Time {
	now, usage := inv.journal.begin(inv.now(), inv.run.usage)
	inv.graph.setUsage(usage)
	inv.journalNames = inv.journal.names()
	return now
}

func (inv *invocation) ask(keys []string) {
	for _, key := range inv.journal.publish(keys) {
		setKey(&inv.newlyAsked, inv.journal.question(inv.header.ID, inv.state, key).ID, true)
	}
}

func (inv *invocation) result(ctx context.Context) *Result {
	head := inv.state
	if inv.commitErr != nil {
		head = inv.savedHead(ctx)
	}
	r := describe(inv.header, head, inv.run, inv.journal)
	said := inv.said
	for _, question := range r.Questions {
		if inv.newlyAsked[question.ID] || inv.options.Restartable {
			said = append(said, question.Text)
		}
	}
	r.Reply, r.Path, r.Usage = strings.Join(said, "\n\n"), inv.path, inv.usage
	return r
}

// savedHead reads what a failed commit has left. It is empty if nothing can be read.
func (inv *invocation) savedHead(ctx context.Context) *threadState {
	head, err := readThread(context.WithoutCancel(ctx), inv.store, inv.header.ID, func(v view) (*threadState, error) { return v.stateAt(v.Head) })
	if err != nil {
		return newThreadState()
	}
	return head
}

func (inv *invocation) newQuestions(r *Result) []Question {
	return slices.DeleteFunc(slices.Clone(r.Questions), func(q Question) bool { return !inv.newlyAsked[q.ID] })
}

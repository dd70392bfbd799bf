package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// A rig drives one thread, with a new Runner for each call as if from a new
// process, and checks after each that the store agrees with the result.
type rig struct {
	*testing.T
	ctx     context.Context
	graph   *Graph
	store   store.Store
	target  Target
	options Options
}

func newRig(t *testing.T, g *Graph) *rig {
	return &rig{T: t, ctx: t.Context(), graph: g, store: store.InMemory(), target: Target{Thread: "t"}}
}

func (r *rig) runner() *Runner  { return NewRunner(r.graph, r.store) }
func (r *rig) threads() Threads { return NewThreads(r.store) }

func (r *rig) send(message string) *Result {
	r.Helper()
	return r.start(Input{Message: message})
}

func (r *rig) start(input Input) *Result {
	r.Helper()
	return r.stored(r.tryStart(input))
}

func (r *rig) tryStart(input Input) (*Result, error) {
	input.Target = r.target
	return r.runner().Start(r.ctx, input, r.options)
}

func (r *rig) resume(answers map[string]string) *Result {
	r.Helper()
	return r.stored(r.runner().Resume(r.ctx, r.target, answers, r.options))
}

func (r *rig) update(edits Edits) *Result {
	r.Helper()
	return r.stored(r.runner().Update(r.ctx, r.target, edits, r.options))
}

func (r *rig) undo() *Result {
	r.Helper()
	return r.stored(r.runner().Undo(r.ctx, r.target, r.options))
}

// interruptible returns the way to end the context of the next call.
func (r *rig) interruptible() (cancel context.CancelCauseFunc) {
	r.ctx, cancel = context.WithCancelCause(r.Context())
	return cancel
}

func (r *rig) stored(result *Result, err error) *Result {
	r.Helper()
	must(r, err)
	r.ctx, r.target.At = r.Context(), ""
	want := *result
	shown := r.show("")
	want.Reply, want.Path, want.Usage = "", nil, shown.Usage
	if len(want.Next) == 0 {
		want.Next = nil
	}
	if len(want.Vars) == 0 {
		want.Vars = shown.Vars
	}
	same(r, "the stored thread", shown, &want)
	return result
}

func (r *rig) show(at string) *Result {
	r.Helper()
	shown, err := r.threads().Show(r.Context(), r.target.Thread, at)
	must(r, err)
	return shown
}

func (r *rig) history(filter HistoryFilter) []*Checkpoint {
	r.Helper()
	history, err := r.threads().History(r.Context(), r.target.Thread, filter)
	must(r, err)
	return history
}

// steps returns the nodes of each step on the head's line, as "a b,c".
func (r *rig) steps() string {
	var steps []string
	for _, c := range slices.Backward(r.history(HistoryFilter{})) {
		if c.Source == FromStep {
			steps = append(steps, strings.Join(c.Ran(), ","))
		}
	}
	return strings.Join(steps, " ")
}

// expect checks a result's status, and its log as "a b".
func (r *rig) expect(result *Result, status Status, log string) {
	r.Helper()
	var entries []string
	for _, entry := range result.State["log"].([]any) {
		entries = append(entries, value.Text(entry))
	}
	if got := strings.Join(entries, " "); result.Status != status || got != log {
		r.Fatalf("%s (%v) with the log %q, want %s with %q", result.Status, result.Failure, got, status, log)
	}
}

func (r *rig) expectFailure(result *Result, kind, text string) {
	r.Helper()
	if f := result.Failure; result.Status != Failed || f.Kind != kind || !strings.Contains(f.Error(), text) {
		r.Fatalf("%s with %#v, want a failure of kind %s with %q", result.Status, f, kind, text)
	}
}

// refuses checks that a call is refused with text, and writes nothing.
func (r *rig) refuses(text string, call func() (*Result, error)) {
	r.Helper()
	before := r.revision()
	if _, err := call(); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), text) {
		r.Fatalf("got %v, want a refusal with %q", err, text)
	}
	same(r, "the revision after a refusal", r.revision(), before)
}

func (r *rig) refusesInput(text string, input Input) {
	r.Helper()
	r.refuses(text, func() (*Result, error) { return r.tryStart(input) })
}

func (r *rig) refusesAnswers(text string, answers map[string]string) {
	r.Helper()
	r.refuses(text, func() (*Result, error) { return r.runner().Resume(r.ctx, r.target, answers, r.options) })
}

func (r *rig) revision() (revision int) {
	_ = viewThread(r.Context(), r.store, r.target.Thread, func(v view) error { // 0 if there is no thread
		revision = v.Revision
		return nil
	})
	return revision
}

func (r *rig) observe(kinds ...EventKind) *[]Event {
	var events []Event
	r.options.Observe = func(e Event) {
		if len(kinds) == 0 || slices.Contains(kinds, e.Kind) {
			events = append(events, e)
		}
	}
	return &events
}

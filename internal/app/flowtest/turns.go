package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/service/runner"
	"github.com/graphrun/graphrun/internal/text/duration"
)

// A testRun runs the turns of one test.
type testRun struct {
	*suite
	*test
	backend runner.Backend
	clock   clock
	usage   mockUsage
	threads map[string]*thread
	trial   *trial // nil unless the test is a case of an evaluation

	recorded    []recordedCall // still to be replayed, or with Record those made so far
	modelFailed bool           // with Record; the old recording is then kept
}

// A thread holds the result of its latest turn.
type thread struct {
	*engine.Result
	vars map[string]string
}

func (t *thread) isOpen() bool { return t != nil && t.Status != engine.Done }

func (s *suite) newRun(t *test) *testRun {
	return &testRun{suite: s, test: t, backend: s.NewBackend(), clock: clock{startTime}, usage: mockUsage{}, threads: map[string]*thread{}}
}

func (s *suite) runTest(ctx context.Context, t *test) ([]Failure, error) {
	r := s.newRun(t)
	if !s.Record {
		r.recorded = slices.Clone(s.recording.byTest[t.name])
	}
	failures, err := r.runTurns(ctx)
	if err != nil {
		return nil, err
	}
	return failures, r.save()
}

// runTurns stops at the first turn that fails, since later ones build on it.
func (r *testRun) runTurns(ctx context.Context) (failures []Failure, err error) {
	defer r.backend.Store.Close()
	t := r.test
	if t.now != nil {
		r.clock.now = t.now(startTime)
	}
	for i, turn := range t.turns {
		if turn.now != nil {
			r.clock.now = turn.now(r.clock.now)
		} else if i > 0 {
			r.clock.now = r.clock.now.Add(turnLength)
		}
		if failures, err = r.runTurn(ctx, i+1, turn); err != nil {
			return nil, err
		}
		if i == len(t.turns)-1 && failures == nil {
			failures = r.unused(t.mocks)
		}
		for j := range failures {
			failures[j].Turn = i + 1
		}
		if failures != nil {
			break
		}
	}
	return failures, nil
}

// unused lets an evaluation's mocks go unused, since a real model decides which are needed.
func (r *testRun) unused(mocks []*mock) []Failure {
	if r.trial != nil {
		return nil
	}
	return r.usage.unused(mocks)
}

// save writes the recording, and reports each call in it: a call that failed is
// recorded too, which the user should notice.
func (r *testRun) save() error {
	if !r.Record || r.modelFailed {
		return nil
	}
	slices.SortStableFunc(r.recorded, compareCalls)
	r.recording.byTest[r.name] = r.recorded
	if err := r.recording.save(r.tests); err != nil {
		return err
	}
	for _, e := range r.recorded {
		note := fmt.Sprintf("%s: recorded turn %d, node %s", r.recording.path, e.turn, e.node)
		if e.err != nil {
			note += ", which failed: " + e.err.text
		}
		r.Compile.Notify(note)
	}
	return nil
}

func (r *testRun) target(t *turn) engine.Target {
	target := engine.Target{Thread: cmp.Or(t.thread, r.thread), User: t.user}
	if target.Thread == "" {
		target.Thread = "test-" + cmp.Or(t.user, r.user, engine.DefaultUser)
	}
	if r.threads[target.Thread] == nil {
		target.User = cmp.Or(t.user, r.user)
	}
	return target
}

func (r *testRun) runTurn(ctx context.Context, number int, t *turn) ([]Failure, error) {
	target := r.target(t)
	before := r.threads[target.Thread]
	vars := maps.Clone(r.vars)
	if before.isOpen() && (before.Status == engine.Waiting || !t.hasInput()) {
		maps.Copy(vars, before.vars)
	}
	maps.Copy(vars, t.vars)
	flow, values, err := r.flowAndVars(vars)
	if err != nil {
		return []Failure{failuref(t.pos, "%v", err)}, nil
	}
	answers, failures := t.answersFor(before)
	if failures != nil {
		return failures, nil
	}

	input := engine.Input{Target: target, Edits: t.edits, Message: t.message, Attach: t.attach, Vars: values}
	if before.isOpen() && !t.hasInput() {
		input = engine.Input{Target: target, Continue: true, Answers: answers}
	}
	input.Uploads = r.uploads
	env := &mockEnvironment{run: r, flow: flow, turn: number, pos: t.pos, mocks: slices.Concat(t.mocks, r.mocks), idCounts: map[string]int{}}
	options := engine.Options{PauseBefore: t.pauseBefore, Observe: env.observe, Around: env.around, Clock: r.clock, Serial: true}
	result, refusal := r.backend.Runner(flow.Graph).Start(ctx, input, options)
	if err = ctx.Err(); err == nil && r.modelFailed {
		err = flow.Ready() // without a key, say, no test can be recorded
	}
	if err != nil {
		return nil, err
	}
	if refusal == nil {
		r.threads[target.Thread] = &thread{result, vars}
	}
	o, err := r.outcomeOf(ctx, inspect.Of(flow).Layout(), env.calls, target, refusal)
	if err != nil {
		return nil, err
	}
	if r.trial != nil {
		r.trial.add(t, o)
	}
	if env.failures != nil {
		return distinct(env.failures), nil
	}
	if failures = t.expect.verify(t.pos, o); o.cause == "" || failures == nil {
		failures = append(failures, r.unused(t.mocks)...)
	}
	if failures != nil && env.notices != nil {
		failures[len(failures)-1].Message += "\nnote: " + strings.Join(env.notices, "\nnote: ")
	}
	return failures, nil
}

// distinct drops the repeats that retries cause, and bounds those of a large for_each.
func distinct(failures []Failure) []Failure {
	const most = 5
	slices.SortFunc(failures, func(a, b Failure) int { return cmp.Compare(a.Message, b.Message) })
	failures = slices.Compact(failures)
	return failures[:min(len(failures), most)]
}

// answersFor keys the turn's answers by the ids of the open questions.
func (t *turn) answersFor(before *thread) (map[string]string, []Failure) {
	var open []engine.Question
	if before != nil {
		open = before.Questions
	}
	byID := map[string]string{}
	for _, a := range t.answers {
		asked := slices.DeleteFunc(slices.Clone(open), func(q engine.Question) bool { return q.Node != a.node.Text })
		if len(asked) < len(a.texts) {
			return nil, []Failure{failuref(a.node.Pos, "%s has more answers (%d) than open questions (%d)%s",
				a.node.Text, len(a.texts), len(asked), listQuestions(open))}
		}
		for i, answer := range a.texts {
			byID[asked[i].ID] = answer.Text
		}
	}
	return byID, nil
}

// A clock stands still during a turn, so that parallel nodes and recordings
// see the same time on every run. Waiting on it takes no time.
type clock struct{ now time.Time }

// turnLength passes before each turn that does not set the time.
const turnLength = time.Minute

var startTime = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func (c clock) Now() time.Time { return c.now }

func (clock) Sleep(ctx context.Context, _ time.Duration) error { return context.Cause(ctx) }

// A clockChange sets the time or moves it forward.
type clockChange func(now time.Time) time.Time

func parseClockChange(text string) (clockChange, error) {
	if length, ok := strings.CutPrefix(text, "+"); ok {
		ahead, err := duration.Parse(length)
		return func(now time.Time) time.Time { return now.Add(ahead) }, err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.UTC); err == nil {
			return func(time.Time) time.Time { return at }, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time; write 2026-03-01, 2026-03-01 09:30, 2026-03-01T09:30:00+08:00, or a step forward such as +2d", text)
}

package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// A testRun runs the turns of one test.
type testRun struct {
	*suite
	*test
	backend    runner.Backend
	clock      clock
	cursor     *recordingCursor
	mockQueues []*mockQueue
	threads    map[string]*thread
}

// A thread holds the result of its latest turn.
type thread struct {
	*engine.Result
	vars map[string]string
}

func (t *thread) isOpen() bool { return t != nil && t.Status != engine.Done }

// runTest stops at the first turn that fails, since later ones build on it.
func (s *suite) runTest(ctx context.Context, t *test) (failures []Failure, err error) {
	r := &testRun{
		suite: s, test: t, backend: s.NewBackend(), clock: newClock(),
		cursor: s.recording.cursorFor(t.name), mockQueues: newMockQueues(t.mocks), threads: map[string]*thread{},
	}
	defer r.backend.Store.Close()
	r.clock.set(t.now)
	for i, turn := range t.turns {
		if i > 0 && turn.now == (clockChange{}) {
			r.clock.set(clockChange{ahead: turnLength})
		}
		r.clock.set(turn.now)
		if failures, err = r.runTurn(ctx, i+1, turn); err != nil {
			return nil, err
		}
		if i == len(t.turns)-1 && failures == nil {
			failures = unusedMocks(r.mockQueues)
		}
		for j := range failures {
			failures[j].Turn = i + 1
		}
		if failures != nil {
			break
		}
	}
	return failures, r.save()
}

// save writes the recording, and reports each call in it: a call that failed is
// recorded too, which the user should notice.
func (r *testRun) save() error {
	if !r.Record || r.cursor.discard {
		return nil
	}
	if err := r.recording.save(r.cursor, r.tests); err != nil {
		return err
	}
	for _, e := range r.cursor.calls {
		note := fmt.Sprintf("%s: recorded turn %d, node %s", r.recording.path, e.turn, e.node)
		if e.err != nil {
			note += ", which failed: " + e.err.text
		}
		r.Compile.Notify(note)
	}
	return nil
}

func unusedMocks(queues []*mockQueue) (failures []Failure) {
	for _, s := range queues {
		failures = append(failures, s.unused()...)
	}
	return failures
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
	flow, err := r.flowWith(vars)
	if err != nil {
		return []Failure{failuref(t.pos, "%v", err)}, nil
	}
	answers, failures := t.answersFor(before)
	if failures != nil {
		return failures, nil
	}

	own := newMockQueues(t.mocks)
	r.cursor.ready = flow.Ready
	env := &mockEnvironment{
		turn: number, pos: t.pos, mocks: slices.Concat(own, r.mockQueues), cursor: r.cursor,
		idCounts: map[string]int{},
	}
	options := engine.Options{PauseBefore: t.pauseBefore, Observe: env.observe, Around: env.around, Clock: r.clock, Serial: true}
	var result *engine.Result
	var refusal error
	if runner := r.backend.Runner(flow.Graph); before.isOpen() && !t.hasInput() {
		result, refusal = runner.Start(ctx, engine.Input{Target: target, Continue: true, Answers: answers}, options)
	} else {
		result, refusal = runner.Start(ctx, engine.Input{Target: target, Edits: t.edits, Message: t.message, Vars: flow.Vars}, options)
	}
	if err := cmp.Or(ctx.Err(), r.cursor.unusable); err != nil {
		return nil, err
	}
	if env.failures != nil {
		return distinct(env.failures), nil
	}
	if refusal == nil {
		r.threads[target.Thread] = &thread{result, vars}
	}
	o, err := r.outcomeOf(ctx, flow, env, target, refusal)
	if err != nil {
		return nil, err
	}
	if failures = t.expect.verify(t.pos, o); o.cause == "" || failures == nil {
		failures = append(failures, unusedMocks(own)...)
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

func (r *testRun) outcomeOf(ctx context.Context, flow *dsl.Flow, env *mockEnvironment, target engine.Target, refusal error) (*outcome, error) {
	o := &outcome{now: r.clock.now, nodes: allNodes(inspect.Of(flow).Layout()), vars: map[string]any{}, memory: []value.Memory{}}
	o.calls, o.prompts = env.callsOfKind(engine.ToolCall), env.callsOfKind(engine.ModelCall)
	if t := r.threads[target.Thread]; t != nil {
		o.Result = *t.Result
	}
	switch o.status = string(o.Status); {
	case refusal != nil:
		o.status, o.cause, o.Reply, o.Path = refused, refusal.Error(), "", nil
	case o.Failure != nil:
		o.cause = o.Failure.Error()
	}
	for _, v := range flow.Graph.Vars {
		o.vars[v.Name] = v.Default
	}
	maps.Copy(o.vars, o.Vars)

	client := memory.Client{Store: r.backend.Store, Now: o.now, User: cmp.Or(o.User, target.User, engine.DefaultUser)}
	records, err := client.List(ctx, nil, memory.Filter{})
	if err != nil {
		return nil, fmt.Errorf("reading the test's memory: %w", err)
	}
	for _, record := range slices.Backward(records) {
		o.memory = append(o.memory, record.Memory())
	}
	return o, nil
}

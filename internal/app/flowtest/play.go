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
)

// A player takes the turns of one test.
type player struct {
	*suite
	*test
	stage    Stage
	clock    clock
	tape     *tape
	supplies []*supply
	threads  map[string]*thread
}

// A thread is where its latest turn left it.
type thread struct {
	*engine.Result
	vars map[string]string
}

func (t *thread) isOpen() bool { return t != nil && t.Status != engine.Done }

// play stops at the first turn that fails, since later ones build on it.
func (s *suite) play(ctx context.Context, t *test) (failures []Failure, err error) {
	p := &player{
		suite: s, test: t, stage: s.NewStage(), clock: newClock(),
		tape: s.recording.tapeOf(t.name), supplies: supplies(t.mocks), threads: map[string]*thread{},
	}
	defer p.stage.Store.Close()
	p.clock.set(t.now)
	for i, turn := range t.turns {
		if i > 0 && turn.now == (moment{}) {
			p.clock.set(moment{ahead: turnLength})
		}
		p.clock.set(turn.now)
		if failures, err = p.take(ctx, i+1, turn); err != nil {
			return nil, err
		}
		if i == len(t.turns)-1 && failures == nil {
			failures = leftovers(p.supplies)
		}
		for j := range failures {
			failures[j].Turn = i + 1
		}
		if failures != nil {
			break
		}
	}
	return failures, p.save()
}

// save tells of each call that is recorded, since one that failed is recorded too.
func (p *player) save() error {
	if !p.Record || p.tape.spoilt {
		return nil
	}
	if err := p.recording.keep(p.tape, p.tests); err != nil {
		return err
	}
	for _, e := range p.tape.exchanges {
		note := fmt.Sprintf("%s: recorded turn %d, node %s", p.recording.path, e.turn, e.node)
		if e.err != nil {
			note += ", which failed: " + e.err.text
		}
		p.Compile.Notify(note)
	}
	return nil
}

func leftovers(supplies []*supply) (failures []Failure) {
	for _, s := range supplies {
		failures = append(failures, s.leftovers()...)
	}
	return failures
}

func (p *player) target(t *turn) engine.Target {
	target := engine.Target{Thread: cmp.Or(t.thread, p.thread), User: t.user}
	if target.Thread == "" {
		target.Thread = "test-" + cmp.Or(t.user, p.user, engine.DefaultUser)
	}
	if p.threads[target.Thread] == nil {
		target.User = cmp.Or(t.user, p.user)
	}
	return target
}

func (p *player) take(ctx context.Context, number int, t *turn) ([]Failure, error) {
	target := p.target(t)
	before := p.threads[target.Thread]
	vars := maps.Clone(p.vars)
	if before.isOpen() && (before.Status == engine.Waiting || !t.hasInput()) {
		maps.Copy(vars, before.vars)
	}
	maps.Copy(vars, t.vars)
	flow, err := p.flowWith(vars)
	if err != nil {
		return []Failure{failuref(t.pos, "%v", err)}, nil
	}
	answers, failures := t.answersFor(before)
	if failures != nil {
		return failures, nil
	}

	own := supplies(t.mocks)
	p.tape.ready = flow.Ready
	w := &world{
		number: number, pos: t.pos, supplies: slices.Concat(own, p.supplies), tape: p.tape,
		issued: map[string]int{},
	}
	options := engine.Options{PauseBefore: t.pauseBefore, Observe: w.observe, Around: w.around, Clock: p.clock, Serial: true}
	var result *engine.Result
	var refusal error
	if runner := p.stage.Runner(flow.Graph); before.isOpen() && !t.hasInput() {
		result, refusal = runner.Resume(ctx, target, answers, options)
	} else {
		result, refusal = runner.Start(ctx, engine.Input{Target: target, Edits: t.edits, Message: t.message, Vars: flow.Vars}, options)
	}
	if err := cmp.Or(ctx.Err(), p.tape.unusable); err != nil {
		return nil, err
	}
	if w.failures != nil {
		return distinct(w.failures), nil
	}
	if refusal == nil {
		p.threads[target.Thread] = &thread{result, vars}
	}
	o, err := p.outcomeOf(ctx, flow, w, target, refusal)
	if err != nil {
		return nil, err
	}
	if failures = t.expect.judge(t.pos, o); o.cause == "" || failures == nil {
		failures = append(failures, leftovers(own)...)
	}
	if failures != nil && w.notices != nil {
		failures[len(failures)-1].Message += "\nnote: " + strings.Join(w.notices, "\nnote: ")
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

func (p *player) outcomeOf(ctx context.Context, flow *dsl.Flow, w *world, target engine.Target, refusal error) (*outcome, error) {
	o := &outcome{now: p.clock.now, nodes: allNodes(inspect.Of(flow).Layout()), vars: map[string]any{}, memory: []value.Memory{}}
	o.calls, o.prompts = w.made(engine.ToolCall), w.made(engine.ModelCall)
	if t := p.threads[target.Thread]; t != nil {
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

	client := memory.Client{Store: p.stage.Store, Now: o.now, User: cmp.Or(o.User, target.User, engine.DefaultUser)}
	records, err := client.List(ctx, nil, memory.Filter{})
	if err != nil {
		return nil, fmt.Errorf("reading the test's memory: %w", err)
	}
	for _, record := range slices.Backward(records) {
		o.memory = append(o.memory, record.Memory())
	}
	return o, nil
}

package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// A playedTurn is a turn of the test that is being written.
type playedTurn struct {
	begins        bool // a run
	input         pairs
	now           string
	vars          map[string]any
	mocks, expect pairs
	notes         []string

	requests    []any // of its calls
	served      []servedCall
	failedAlike bool // the thread failed there too
}

// A player runs a thread once more, with the history in place of models, tools and the user.
type player struct {
	*threadSource
	backend runner.Backend
	timed   bool // turns have their real times, and not those of a test's clock
	clock   clock
	turns   []*playedTurn

	run    *storedRun
	turn   *playedTurn
	result *engine.Result // of the latest turn
	state  map[string]any // after the latest step
	given  map[string]any // the state as the turn's input left it
	stop   error          // why the turn cannot be played

	task    string           // that is making a call
	waiting map[string][]int // the items that ask, by node
	repeats map[string]int   // of the requests that the journal has answered
	replied int              // how many of the journal's replies have been used
}

// play returns the turns that it could play, and why it stopped if the thread has more.
func (s *threadSource) play(ctx context.Context, timed bool) ([]*playedTurn, error) {
	p := &player{threadSource: s, backend: runner.InMemory(), timed: timed, clock: clock{startTime.Add(-turnLength)}, repeats: map[string]int{}}
	defer p.backend.Store.Close()
	runs, edits := s.runs()
	if len(runs) == 0 {
		return nil, errors.New("its history has no whole run; it is empty, or has been pruned")
	}
	for _, p.run = range runs {
		if err := p.playRun(ctx); err != nil {
			return p.turns, err
		}
	}
	if edits != nil {
		return p.turns, errors.New("the state was edited after the last run, and a test edits it only to begin one")
	}
	return p.turns, nil
}

func (p *player) playRun(ctx context.Context) error {
	input, at, err := p.begin()
	for err == nil {
		if err = p.playTurn(ctx, input, at); err != nil || p.result.Status == engine.Done {
			break
		}
		step, canResume := p.stepOf(p.result.Next), p.result.Status == engine.Paused || p.turn.failedAlike
		p.turn, input = &playedTurn{vars: p.turn.vars}, engine.Input{Continue: true}
		switch {
		case p.result.Status == engine.Waiting:
			if input, at, err = p.answer(); errors.Is(err, errUnanswered) {
				return nil
			}
		case !canResume || step == nil || step.open && len(step.tries) == 0 && !p.hasOpenAnswers(step):
			return nil
		case step.edits != nil:
			return errEdited
		case len(step.tries) > 0:
			at = step.tries[0].at
		default:
			at = step.at
		}
	}
	if err == nil && slices.ContainsFunc(sortedKeys(p.run.visits), func(node string) bool { return len(p.run.visits[node]) > 0 }) {
		p.notef(otherRoute)
	}
	return err
}

var errEdited = errors.New("the state was edited in the middle of a run, which a test can do only along with an answer")

const otherRoute = "the run takes another route than it did in the thread"

func (p *player) playTurn(ctx context.Context, input engine.Input, at time.Time) error {
	t, vars := p.turn, map[string]string{}
	for name, v := range t.vars {
		vars[name] = value.Text(v)
	}
	flow, values, err := p.flowAndVars(vars)
	if err != nil {
		return err
	}
	p.setClock(at)
	input.Thread, input.User = p.secrets.redactText(p.End.Thread), p.secrets.redactText(p.End.User)
	if input.Uploads = p.files.uploads; !input.Continue {
		input.Vars = values
	}
	options := engine.Options{PauseBefore: p.pauseBefore(), Observe: p.observe, Around: p.around, Clock: p.clock, Serial: true}
	t.input.add("pause_before", options.PauseBefore)
	if p.given, p.waiting = p.state, map[string][]int{}; t.begins {
		p.given = nil
	}
	p.watchKeys(flow.Graph)
	if p.result, err = p.backend.Runner(flow.Graph).Start(ctx, input, options); err != nil {
		return err
	}
	switch step := p.stepOf(p.result.Next); {
	case p.stop != nil:
		return p.stop
	case p.given == nil:
		return errors.New("a waiting run was cancelled, and a test would take the next message for its answer")
	case p.result.Status != engine.Failed:
	case step != nil && len(step.tries) > 0:
		step.tries, t.failedAlike = step.tries[1:], true
	case step != nil && step.open:
		p.notef("the test's run fails where the thread's did not")
	case p.visitOf(p.result.Failure.Node) != nil && p.visitOf(p.result.Failure.Node).guessed:
		return needsTrace(p.result.Failure.Node, "what it wrote to the state does not tell all that it was answered")
	default:
		return fmt.Errorf("a run now fails, which it did not in the thread: %w", p.result.Failure)
	}
	if t.mocks, err = p.mocksOf(t.served); err != nil {
		return err
	}
	t.expect, p.turns = p.expectations(), append(p.turns, t)
	return nil
}

// setClock gives the turn its time to the second, unless it takes more to keep the turns in order.
func (p *player) setClock(at time.Time) {
	if !p.timed {
		p.clock.now = p.clock.now.Add(turnLength)
		return
	}
	if at = at.Truncate(time.Second); at.Equal(p.clock.now.Truncate(time.Second)) {
		at = p.clock.now.Add(time.Millisecond)
	}
	p.turn.now = strings.Replace(strings.TrimSuffix(at.Local().Format(time.RFC3339Nano), "Z"), "T", " ", 1)
	change, _ := parseClockChange(p.turn.now)
	p.clock.now = change(at)
}

// pauseBefore returns the nodes at which the thread's run stopped for good, or to be
// edited. A pause that was simply resumed has left no trace.
func (p *player) pauseBefore() []string {
	i := slices.IndexFunc(p.run.steps, func(s *storedStep) bool { return s.open || s.edits != nil })
	if i < 0 || p.run.steps[i].failed || !p.turn.begins && p.stepOf(p.result.Next) == p.run.steps[i] {
		return nil
	}
	step := p.run.steps[i]
	// A run that waits takes a message for its answer, unless that is intercepted.
	mayHaveWaited := step.edits != nil || step.isHead && p.End.Status != engine.Paused || p.run.intercepted
	asking := []engine.Category{engine.CategoryQuestion, engine.CategoryTool, engine.CategorySubflow}
	if slices.ContainsFunc(step.nodes, func(name string) bool {
		node := nodeOf(p.graph, name)
		return node == nil || mayHaveWaited && slices.Contains(asking, node.Category) ||
			node.Type == "agent" && i > 0 && slices.Contains(p.run.steps[i-1].nodes, name) // it does not pause between its rounds
	}) {
		return nil
	}
	return step.nodes
}

// visitOf returns what the history has of a node's next step, or nil.
func (p *player) visitOf(node string) *visit {
	if visits := p.run.visits[topNode(node)]; len(visits) > 0 {
		return visits[0]
	}
	return nil
}

func (p *player) stepOf(nodes []string) *storedStep {
	for _, node := range nodes {
		if v := p.visitOf(node); v != nil {
			return v.step
		}
	}
	return nil
}

func (p *player) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.turn.notes, note) {
		p.turn.notes = append(p.turn.notes, note)
	}
}

// halt keeps the first reason why the turn cannot be played.
func (p *player) halt(err error) error {
	p.stop = cmp.Or(p.stop, err)
	return err
}

func (p *player) observe(e engine.Event) {
	switch v := p.visitOf(e.Node); {
	case e.Kind == engine.EventCall:
		p.task = e.Task
	case e.Kind == engine.EventStep:
		if p.state = e.State; e.Checkpoint.Source == engine.FromInput && !p.turn.begins {
			_ = p.halt(errors.New("an answer would now be intercepted"))
		} else if e.Checkpoint.Source == engine.FromInput || e.Checkpoint.Source == engine.FromUpdate && !p.turn.begins {
			p.given = e.State
		}
		for i := range e.Checkpoint.Nodes {
			if p.given != nil { // or else it is a step of the run that was cancelled
				p.compare(&e.Checkpoint.Nodes[i])
			}
		}
	case v == nil:
	case e.Kind == engine.EventNodeEnd && errors.Is(e.Err, engine.ErrWaiting):
		p.waiting[e.Node] = append(p.waiting[e.Node], e.Index)
	case e.Index == engine.NoIndex:
	case e.Kind == engine.EventSkip || e.Kind == engine.EventNodeEnd && e.Err != nil:
		v.silent[e.Index] = true
	case e.Kind == engine.EventNodeEnd:
		delete(v.silent, e.Index)
	}
}

// clean returns a stored value as JSON, without secrets.
func (s *threadSource) clean(v any) any { return s.secrets.redact(asJSON(v)) }

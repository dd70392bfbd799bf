package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/kept"
)

// A trial is one run of one case. Its calls are made one at a time.
type trial struct {
	*evalRun
	*evalCase
	tally  *kept.Tally
	reject func()

	turns    []scorecard.Turn
	seen     []any // the turns, as scores see them
	last     *outcome
	toolTime time.Duration
	caught   error             // the failure of a real model, with which a node ended
	lastErr  error             // of the latest call to a real model
	servers  map[string]string // the MCP servers that have listed their tools, by their Target
}

func turnType() value.Type {
	return object(value.Field{Name: "reply", Type: stringType}, value.Field{Name: "path", Type: textsType}, value.Field{Name: "calls", Type: callsType()})
}

// try plays a case and scores it.
func (e *evalRun) try(ctx context.Context, c *evalCase) scorecard.Trial {
	t := &trial{evalRun: e, evalCase: c, servers: map[string]string{}}
	playing, tally := e.Answers.NewTally(ctx)
	t.tally, t.reject = tally, func() { tally.Reject(ctx) }
	err := t.play(playing)
	usage, took, unanswered := tally.Total()
	result := scorecard.Trial{Turns: t.turns, Usage: usage, Time: took + t.toolTime, Caught: t.caught}
	if _, refusal := e.Answers.Budget().Spent(); unanswered && refusal != nil {
		err = refusal // whatever the flow's on_error made of it
	}
	if err == nil {
		judging, judges := e.Answers.NewTally(ctx)
		result.Marks, err = t.mark(judging, judges)
		result.JudgeUsage, _, _ = judges.Total()
	}
	result.Err = err
	return result
}

func (t *trial) play(ctx context.Context) error {
	test, findings := t.testOf(t.evalCase)
	if findings != nil {
		return errors.New(findings[0].Message) // a file has gone since the check
	}
	r := t.suite.newRun(test)
	r.trial = t
	failures, err := r.runTurns(ctx)
	switch {
	case len(failures) == 0:
		return err
	case len(test.turns) > 1:
		return fmt.Errorf("turn %d: %s", failures[0].Turn, failures[0].Message)
	default:
		return errors.New(failures[0].Message)
	}
}

// mark asks the judges last, so that none is paid for a case that another score fails.
func (t *trial) mark(ctx context.Context, judges *kept.Tally) (_ map[string]scorecard.Mark, err error) {
	marks := map[string]scorecard.Mark{}
	for _, s := range t.scores {
		if s.judge == "" {
			if marks[s.name], err = s.compute(t.scope, t.last); err != nil {
				return nil, fmt.Errorf("the score %s failed: %w", s.name, err)
			}
		}
	}
	for _, s := range t.scores {
		if judges.Begin(); s.judge != "" {
			if marks[s.name], err = s.ask(ctx, t.judges[s.judge], t.turns, t.last); err != nil {
				judges.Reject(ctx)
				t.stopIfRefused(err)
				return nil, fmt.Errorf("the judge of %s failed: %w", s.name, err)
			}
		}
	}
	return marks, nil
}

// add notes a turn that has ended, and gives its outcome the names that only an evaluation has.
func (t *trial) add(turn *turn, o *outcome) {
	t.seen = append(t.seen, map[string]any{"reply": o.Reply, "path": o.names["path"], "calls": o.names["calls"]})
	t.last, o.names["case"], o.names["turns"] = o, t.values, t.seen

	shown := scorecard.Turn{
		Message: turn.message, Answers: turn.written.Given("answers").Value(), Fields: maps.Clone(turn.edits.Set), Reply: o.Reply,
		Files:     lists.Map(turn.attach, func(f value.File) string { return f.Name }),
		Questions: lists.Map(o.Questions, func(q engine.Question) string { return q.Text }),
	}
	maps.Copy(shown.Fields, turn.edits.Writes)
	for _, call := range o.names["calls"].([]any) {
		shown.Calls = append(shown.Calls, scorecard.Call{Name: value.Text(member(call, "name")), Args: member(call, "args"), Result: member(call, "result"), Error: value.Text(member(call, "error"))})
	}
	if o.Reply == "" && o.Status == engine.Done { // a job leaves its results in the state
		shown.State = resultsIn(o.State, shown.Fields)
	}
	t.turns = append(t.turns, shown)
}

// resultsIn gives records as text, without the ids and times that differ in each run.
func resultsIn(state, given map[string]any) map[string]any {
	results := map[string]any{}
	for name, v := range state {
		switch v.(type) {
		case []value.Message, []value.Document, []value.Memory:
			v = value.Text(v)
		}
		if value.JSON(v) != value.JSON(given[name]) {
			results[name] = v
		}
	}
	return results
}

func (t *trial) observe(e engine.Event, flow *dsl.Flow) {
	kinded, hasKind := errors.AsType[kindedError](e.Err)
	_, isMocked := errors.AsType[mockError](e.Err)
	switch {
	case e.Kind == engine.EventNotice:
		t.notifyOnce(e.Text)
	case e.Kind == engine.EventCall && e.Call.Kind == engine.ReadCall && strings.HasPrefix(e.Call.Name, toolcall.ListingPrefix):
		t.servers[e.Call.Target] = strings.TrimPrefix(e.Call.Name, toolcall.ListingPrefix)
	case e.Kind == engine.EventNodeStart:
		t.lastErr = nil
		t.tally.Begin()
	case e.Kind == engine.EventNodeEnd && e.Err != nil && t.lastErr != nil:
		t.caught = cmp.Or(t.caught, fmt.Errorf("node %s: %w", e.Node, t.lastErr))
	case e.Kind == engine.EventNodeEnd && hasKind && kinded.ErrorKind() == "model":
		t.reject()
	case e.Kind == engine.EventReturn && (e.Call.Kind == engine.ModelCall || e.Call.Kind == engine.SearchCall) && !isMocked && !errors.Is(e.Err, errNoAnswer):
		if t.lastErr = e.Err; e.Err == nil {
			return
		}
		if err := inspect.Of(flow).ModelsReady(); err != nil {
			t.stop(err)
		}
		t.stopIfRefused(e.Err)
	}
}

func (e *evalRun) stopIfRefused(err error) {
	if errors.Is(err, model.ErrKeyRefused) {
		e.stop(err) // every other case would fail alike
	}
}

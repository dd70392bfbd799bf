package flowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/service/kept"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// EvalOptions say how an evaluation is run.
type EvalOptions struct {
	Compile     dsl.Options // with Getenv and Notify
	Answers     *kept.Answers
	Repeat      int // how often each case is run
	Concurrency int
	Progress    func() // is called after each run of a case, by several goroutines
}

// An evalRun is one run of an evaluation.
type evalRun struct {
	*Evaluation
	EvalOptions
	suite  *suite
	judges map[string]modelapi.Model // by entry
	stop   context.CancelCauseFunc

	mu      sync.Mutex
	noticed map[string]bool
}

// Cases returns how many cases the evaluation has.
func (e *Evaluation) Cases() int { return len(e.cases) }

// Inputs returns the evaluation's own file, its flow's and that of its cases.
func (e *Evaluation) Inputs() []string { return e.inputs }

// Run plays and scores every case. Once the budget is used up, those that are left fail.
// An error means that cases could not be run, not that one failed.
func (e *Evaluation) Run(ctx context.Context, options EvalOptions) (_ *scorecard.Evaluation, err error) {
	r := &evalRun{Evaluation: e, EvalOptions: options, judges: map[string]modelapi.Model{}, noticed: map[string]bool{}}
	inspect.SetServerRule(&options.Compile, r.leavesOut)
	r.suite = &suite{
		File: &e.file, Options: Options{Compile: options.Compile, NewBackend: runner.InMemory}, flows: map[string]*dsl.Flow{},
		runVars: slices.DeleteFunc(slices.Clone(e.layout.Graph.Vars), func(v value.Field) bool {
			_, isFixed := e.layout.Graph.FixedVars[v.Name]
			return isFixed
		}),
	}
	defer func() { err = errors.Join(err, r.suite.close()) }()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	// Stopping starts no more cases. It leaves calls that are under way to end, and so to be kept.
	stopped, stop := context.WithCancelCause(ctx)
	r.stop = stop
	defer stop(nil)

	trials := make([]scorecard.Trial, len(e.cases)*r.Repeat)
	var group errgroup.Group
	group.SetLimit(r.Concurrency)
	for i := range trials {
		group.Go(func() error {
			if _, refusal := r.Answers.Budget().Spent(); refusal != nil {
				trials[i].Err = refusal
			} else if stopped.Err() == nil && r.Answers.Err() == nil {
				trials[i] = r.try(ctx, e.cases[i/r.Repeat])
				r.Progress()
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), context.Cause(stopped), r.Answers.Err()); err != nil {
		return nil, err
	}
	return e.summarize(trials, r.Repeat), nil
}

// prepare refuses what would fail every case alike.
func (r *evalRun) prepare() error {
	first, _ := r.testOf(r.cases[0])
	flow, _, err := r.suite.flowAndVars(first.vars)
	if err != nil {
		return err
	}
	if unpriced := flow.Graph.Unpriced; r.Answers.Budget().Budget.Cost > 0 && len(unpriced) > 0 {
		return fmt.Errorf("a budget for cost needs a price for every model, and none is given for %s", strings.Join(unpriced, ", "))
	}
	for _, s := range r.scores {
		if s.judge != "" {
			if r.judges[s.judge], err = inspect.Of(flow).ChatModel(s.judge); err != nil {
				return fmt.Errorf("%s:%d: the judge of %s cannot be asked: %w", s.pos.File, s.pos.Line, s.name, err)
			}
		}
	}
	return nil
}

func (r *evalRun) notifyOnce(text string) {
	const mostNotices = 10
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.noticed[text] && len(r.noticed) < mostNotices {
		r.noticed[text] = true
		r.Compile.Notify(text)
	}
}

func (e *Evaluation) summarize(trials []scorecard.Trial, repeat int) *scorecard.Evaluation {
	card := scorecard.New(e.file.path, repeat, lists.Map(e.scores, func(s *score) *scorecard.Score {
		return &scorecard.Score{Name: s.name, Line: s.pos.Line, Rule: strings.TrimSpace(s.word.Text), Min: s.min}
	}))
	for i, c := range e.cases {
		card.Add(&scorecard.Case{ID: c.id, Content: c.content, File: c.pos.File, Line: c.pos.Line, Row: c.values}, trials[i*repeat:][:repeat])
	}
	card.Finish()
	return card
}

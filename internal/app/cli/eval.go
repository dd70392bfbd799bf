package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/service/kept"
)

type evalFlags struct {
	baseline, save, junit, markdown, html string
	repeat, concurrency                   int
	fresh                                 bool
	budget                                engine.Budget
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval PATH…",
		Short: "Score flows on their cases with real models, and compare with a baseline",
		Long: "Run NAME.eval.yaml against NAME.yaml. A path is an evaluation, a flow or a folder.\n" +
			"Models are really asked, and their answers are kept in the database, so a second run pays only for what changed.\n" +
			"Tools answer from mocks, unless they are live.",
		Example: "  graphrun eval triage.yaml --save main.json\n  graphrun eval triage.yaml --baseline main.json --html report.html",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			return a.eval(cmd.Context(), paths, &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.save, "save", "", "write the results to this JSON `file`, as a baseline for later")
	flags.StringVar(&f.baseline, "baseline", "", "compare with the results in this `file`, and fail on a loss beyond chance")
	flags.IntVar(&f.repeat, "repeat", 1, "run each case this many `times`, asking anew each time")
	flags.BoolVar(&f.fresh, "fresh", false, "ask anew, even where an answer is kept")
	flags.Var(budgetFlag{&f.budget}, "budget", "bound what the whole evaluation asks, as in calls=500,tokens=200000,cost=2")
	flags.IntVar(&f.concurrency, "concurrency", 8, "how many cases run at a time")
	flags.StringVar(&f.junit, "junit", "", "also write the results to this JUnit XML `file`")
	flags.StringVar(&f.markdown, "markdown", "", "also write a report for a pull request to this `file`")
	flags.StringVar(&f.html, "html", "", "also write a page with every case to this `file`")
	a.jsonFlag(cmd)
	return cmd
}

func (f *evalFlags) check(cmd *cobra.Command) error {
	const mostRepeats = 1000
	if f.repeat < 1 || f.repeat > mostRepeats {
		return fmt.Errorf("--repeat must be from 1 to %d", mostRepeats)
	}
	if cmd.Flags().Changed("baseline") && f.baseline == "" { // an unset shell variable must not switch the check off
		return errors.New("--baseline is empty")
	}
	return checkConcurrency(f.concurrency)
}

// loadEvals checks every file before any model is asked.
func loadEvals(paths []string) (evals []*flowtest.Evaluation, err error) {
	found, err := findWithTests(paths)
	if err != nil {
		return nil, err
	}
	if len(found.Evals) == 0 {
		return nil, fmt.Errorf("found no evaluation in %s; that of NAME.yaml is NAME.eval.yaml, beside it", strings.Join(paths, ", "))
	}
	var all diag.List
	for _, path := range found.Evals {
		e, findings, err := flowtest.LoadEval(path)
		if err != nil {
			return nil, err
		}
		evals, all = append(evals, e), append(all, findings...)
	}
	if all.HasErrors() {
		return nil, all.Sorted()
	}
	return evals, nil
}

func (a *app) eval(ctx context.Context, paths []string, f *evalFlags) error {
	evals, err := loadEvals(paths)
	if err != nil {
		return err
	}
	if err := a.checkOutputs(f, evals); err != nil {
		return err
	}
	var baseline []*scorecard.Evaluation
	if f.baseline != "" {
		if baseline, err = scorecard.ReadBaseline(f.baseline); err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
	}
	answers, err := a.operator().KeptAnswers(ctx, f.budget, f.fresh || f.repeat > 1)
	if err != nil {
		return err
	}
	ignoreClosedPipe() // what is paid for must reach the files
	cards, err := a.runEvals(ctx, evals, answers, f)
	if ctx.Err() != nil {
		return exitError{exitInterrupted, errors.New("interrupted" + a.goesOn(f))}
	} else if err != nil {
		return err
	}
	paid, refusal := answers.Budget().Spent()
	var faults []string
	if refusal != nil {
		faults = append(faults, fmt.Sprintf("%v, so the cases that were left failed, and nothing was compared or saved%s", refusal, a.goesOn(f)))
		f.save = ""
	} else {
		faults = a.judgeEvals(cards, baseline, f)
	}
	if err := a.writeEvals(cards, baseline, f); err != nil {
		faults = append(faults, err.Error())
	}
	a.printEvals(cards)
	a.notify(fmt.Sprintf("paid for %s, and reused %s", scorecard.DescribeUsage(report.OfUsage(paid)), count(answers.Reused(), "kept answer")))
	if faults != nil {
		return exitError{exitFailed, errors.New(strings.Join(faults, "\n       "))}
	}
	return nil
}

func (a *app) runEvals(ctx context.Context, evals []*flowtest.Evaluation, answers *kept.Answers, f *evalFlags) (cards []*scorecard.Evaluation, err error) {
	total := 0
	for _, e := range evals {
		total += e.Cases() * f.repeat
	}
	bar := a.startCounter("cases", total)
	defer bar.stop()
	for _, e := range evals {
		card, err := e.Run(ctx, flowtest.EvalOptions{
			Compile: a.service().CompileOptions(), Answers: answers, Repeat: f.repeat, Concurrency: f.concurrency,
			Progress: func() { bar.step(nil) },
		})
		if err != nil {
			return nil, err
		}
		cards = append(cards, card)
	}
	return cards, nil
}

// judgeEvals compares with the baseline, and returns the reasons to fail.
func (a *app) judgeEvals(cards, baseline []*scorecard.Evaluation, f *evalFlags) (faults []string) {
	if baseline != nil {
		uncompared := scorecard.Compare(cards, baseline)
		if len(uncompared) == len(cards) { // a check that compares nothing must not pass
			faults = append(faults, "nothing was compared: "+strings.Join(uncompared, "; "))
		} else if uncompared != nil {
			a.notify(strings.Join(uncompared, "; "))
		}
	}
	for _, card := range cards {
		for _, fault := range card.Faults() {
			faults = append(faults, card.File+": "+fault)
		}
	}
	// Saved, a loss would pass the next time, and nothing could be worse than an outage.
	unmeasured := slices.ContainsFunc(cards, func(card *scorecard.Evaluation) bool { return card.WhyUnmeasured() != "" })
	if f.save != "" && (unmeasured || faults != nil && a.isSameFile(f.baseline, f.save)) {
		a.notify(f.save + " is not written, since the evaluation failed")
		f.save = ""
	}
	return faults
}

func (a *app) goesOn(f *evalFlags) string {
	if a.config.DB == service.MemoryDB || f.fresh || f.repeat > 1 {
		return ""
	}
	return "; the answers so far are kept, so the same command goes on from there"
}

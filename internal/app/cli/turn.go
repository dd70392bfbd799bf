package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/service"
)

// turnFlags are the flags that run, resume and chat share.
type turnFlags struct {
	target   engine.Target
	options  engine.Options
	events   bool
	recovers bool // the flow has retry or on_error
}

func (a *app) declareTurn(cmd *cobra.Command, f *turnFlags) {
	flags := cmd.Flags()
	flags.StringVarP(&f.target.Thread, "thread", "t", "", "the thread's `id`")
	flags.StringSliceVar(&f.options.PauseBefore, "pause-before", nil, "pause before this `node` runs")
	flags.IntVar(&f.options.MaxSteps, "max-steps", 0, "the most steps to take, in place of the flow's max_steps")
	flags.Var(budgetFlag{&f.options.Budget}, "budget", "replace `entries` of the flow's budget, as in calls=100,tokens=200000,cost=2")
	flags.BoolVar(&f.options.Trace, "trace", false, "keep the requests and replies, for threads trace")
	a.completeFlowAndThread(cmd)
}

// declareSingleTurn adds the flags of a command that takes one turn.
func (a *app) declareSingleTurn(cmd *cobra.Command, f *turnFlags) {
	a.declareTurn(cmd, f)
	flags := cmd.Flags()
	flags.StringVar(&f.target.At, "at", "", "go on from an earlier `checkpoint`, as a new branch; 0 is the empty thread")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVar(&f.events, "events", false, "print a JSON line for each event")
}

func (f *turnFlags) check(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("max-steps") && f.options.MaxSteps < 1:
		return errors.New("--max-steps must be at least 1")
	case cmd.Flags().Changed("thread") && f.target.Thread == "":
		return errors.New("--thread is empty")
	case f.target.At != "" && f.target.Thread == "":
		return errors.New("--at needs --thread")
	default:
		return nil
	}
}

// prepareFlow compiles a flow, and checks that a run would lack nothing.
func (a *app) prepareFlow(cmd *cobra.Command, path string, varArgs []string, f *turnFlags, continuing ...engine.Status) (*dsl.Flow, error) {
	vars, err := readVars(varArgs)
	if err = errors.Join(err, f.check(cmd)); err != nil {
		return nil, err
	}
	flow, err := a.client().CompileFor(cmd.Context(), path, vars, f.target.Thread, continuing...)
	if err != nil {
		return nil, err
	}
	if err := a.service().Ready(flow); err != nil {
		return nil, err
	}
	f.recovers = recovers(flow.Graph, map[*engine.Graph]bool{})
	return flow, a.service().JoinCluster(cmd.Context())
}

// ignoreClosedPipe keeps a reader that stops early, as head does, from killing a run that has been paid for.
func ignoreClosedPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// takeTurn starts or resumes a run, and shows it in the form that the flags ask for.
func (a *app) takeTurn(ctx context.Context, path string, flow *dsl.Flow, input engine.Input, f *turnFlags) error {
	ignoreClosedPipe()
	w := a.newWatcher(f)
	defer w.stopBusy()
	result, err := a.client().Runner(flow).Start(ctx, input, w.options)
	if required, ok := errors.AsType[engine.RequiredError](err); ok && !input.Continue {
		if field, _ := flow.Graph.Field(required.Field); field.Type.IsFiles() {
			return fmt.Errorf("%w; pass --set %s=@PATH", err, required.Field)
		}
		return fmt.Errorf("%w; pass --set %s=VALUE", err, required.Field)
	}
	if err != nil {
		return err
	}
	if input.Continue {
		a.explainResume(result, w.advanced)
	}
	switch {
	case f.events:
	case a.json:
		a.stdout.printJSON(report.OfResult(result))
	case result.Reply == "" && (result.Status == engine.Done || result.Status == engine.Paused):
		a.stdout.printJSON(result.State)
	}
	if result.Failure != nil {
		a.printError(result.Failure)
	}
	if hint := a.nextStep(path, result, f.target.Thread == ""); hint != "" && a.config.DB != service.MemoryDB {
		a.stderr.printf("%s\n", a.stderr.paint(dim, a.stderr.safe(hint)))
	}
	return exit(exitCodes[result.Status])
}

// exitCodes are for the statuses that do not mean exitDone.
var exitCodes = map[engine.Status]int{
	engine.Waiting: exitWaiting, engine.Paused: exitWaiting, engine.Failed: exitFailed, engine.Unfinished: exitInterrupted,
}

// nextStep says how to go on from a result.
func (a *app) nextStep(path string, r *engine.Result, newThread bool) string {
	command := func(name string) string {
		return fmt.Sprintf("graphrun %s %s --thread %s%s", name, shellWord(path), shellWord(r.Thread), a.repeated)
	}
	switch {
	case len(r.Questions) == 1:
		return "waiting; to answer: " + command("resume") + " --answer TEXT"
	case r.Status == engine.Waiting:
		return "waiting; to answer: " + command("resume") + " --answer ID=TEXT" + listQuestions(r.Questions)
	case r.Status == engine.Paused:
		return fmt.Sprintf("paused before %s; to go on: %s", strings.Join(r.Next, ", "), command("resume"))
	case errors.Is(r.Failure, store.ErrUnusable):
		return "the end of this run was not saved; to see what was: graphrun threads show " + shellWord(r.Thread) + a.repeated
	case errors.Is(r.Failure, engine.ErrBudget):
		return "finished work is saved; to go on with a larger budget: " + command("resume") + " --budget NAME=AMOUNT"
	case r.Status == engine.Failed:
		return "finished work is saved; to try again: " + command("resume")
	case r.Status == engine.Unfinished:
		return "interrupted, with finished work saved; to go on: " + command("resume")
	case newThread:
		return "to continue this thread: " + command("run") + " -m TEXT"
	default:
		return ""
	}
}

func listQuestions(questions []engine.Question) string {
	var list strings.Builder
	for _, q := range questions {
		fmt.Fprintf(&list, "\n  %s  %s: %s", q.ID, q.Node, oneLine(q.Text))
	}
	return list.String()
}

package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/service"
)

type runFlags struct {
	turnFlags
	editFlags
	batchFlags
	message      string
	vars, attach []string
}

func varFlag(cmd *cobra.Command, vars *[]string) {
	cmd.Flags().StringArrayVar(vars, "var", nil, "override a var, as `NAME=VALUE`; @FILE reads a file, and @@ is a literal @")
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run a flow once, or once for each line or file of a batch",
		Long: "Run a flow once. It prints the replies as they come, or else the final state.\n" +
			"On a thread that waits for an answer, the message is that answer.",
		Example: `  graphrun run faq.yaml -m "How do I return an item?"
  graphrun run chat.yaml -t mine -m "Hello" --model ` + modelapi.ExampleModel + `
  graphrun run triage.yaml --batch tickets.csv --output sorted.csv --fields category,urgent
  graphrun run invoices.yaml --each 'scans/*.{pdf,png}' --output invoices.csv`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, args[0], &f) },
	}
	cmd.Flags().StringVarP(&f.message, "message", "m", "", "the user's message; - is standard input")
	cmd.Flags().StringArrayVar(&f.attach, "attach", nil, "send a `file` with the message, or in place of one")
	varFlag(cmd, &f.vars)
	a.declareSingleTurn(cmd, &f.turnFlags)
	f.editFlags.declare(cmd)
	f.batchFlags.declare(cmd)
	return cmd
}

func (a *app) run(cmd *cobra.Command, path string, f *runFlags) error {
	isBatch, err := checkBatchFlags(cmd)
	if err != nil {
		return usageError(cmd, err)
	}
	if f.input == "-" && (f.message == "-" || f.batch == "-") {
		return errors.New("only one flag can read standard input")
	}
	var answering []engine.Status
	if f.target.At == "" && (cmd.Flags().Changed("message") || f.attach != nil || f.input != "") {
		answering = append(answering, engine.Waiting)
	}
	flow, err := a.prepareFlow(cmd, path, f.vars, &f.turnFlags, answering...)
	if err != nil {
		return err
	}
	input := engine.Input{Target: f.target, Vars: flow.Vars}
	if input.Edits, err = a.readEdits(f.editFlags, flow.Graph); err != nil {
		return err
	}
	if cmd.Flags().Changed("message") {
		if input.Message, err = a.readMessage(f.message); err != nil {
			return err
		}
	}
	if input.Attach, err = addFiles(&input.Edits, f.attach); err != nil {
		return fmt.Errorf("--attach: %w", err)
	}
	if isBatch {
		return a.runBatch(cmd, flow, input, f)
	}
	return a.takeTurn(cmd.Context(), path, flow, input, &f.turnFlags)
}

func (a *app) resumeCommand() *cobra.Command {
	var f turnFlags
	var answers, attach []string
	cmd := &cobra.Command{
		Use:   "resume FLOW",
		Short: "Go on with a run after a question, a pause, a failure or a crash",
		Long:  "Go on with a thread's open run. Calls whose answers were saved are not made again.",
		Example: `  graphrun resume travel.yaml --thread trip --answer "8,000"
  graphrun resume review.yaml --thread t1 --answer 3fa94c1e=yes --answer 77b0d2aa=no`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.resume(cmd, args[0], &f, answers, attach) },
	}
	a.declareSingleTurn(cmd, &f)
	cmd.Flags().StringArrayVar(&answers, "answer", nil, "answer a question, as `[ID=]TEXT`; 8 digits of the id are enough")
	cmd.Flags().StringArrayVar(&attach, "attach", nil, "send a `file` with the answer, or in place of one")
	return cmd
}

func (a *app) resume(cmd *cobra.Command, path string, f *turnFlags, answerArgs, attach []string) error {
	if !cmd.Flags().Changed("thread") {
		return usageError(cmd, errors.New("--thread is missing"))
	}
	answers, err := parseAnswers(answerArgs)
	if err != nil {
		return err
	}
	if len(answers) == 0 && attach != nil {
		answers[""] = ""
	}
	flow, err := a.prepareFlow(cmd, path, nil, f, engine.Waiting, engine.Paused, engine.Failed, engine.Unfinished)
	if err != nil {
		return err
	}
	input := engine.Input{Target: f.target, Continue: true, Answers: answers}
	if input.Attach, err = addFiles(&input.Edits, attach); err != nil {
		return fmt.Errorf("--attach: %w", err)
	}
	return a.takeTurn(cmd.Context(), path, flow, input, f)
}

// explainResume says why a resume had nothing new to show. Several questions are listed in any case.
func (a *app) explainResume(r *engine.Result, advanced bool) {
	switch {
	case len(r.Questions) == 1 && !strings.Contains(r.Reply, r.Questions[0].Text):
		a.notify("still to be answered: " + r.Questions[0].Text)
	case len(r.Path) == 0 && r.Status == engine.Done && advanced:
		a.notify(fmt.Sprintf("what was saved was enough to finish the run; thread %s is done", r.Thread))
	case len(r.Path) == 0 && (r.Status == engine.Done || r.Status == engine.Cancelled):
		a.notify(fmt.Sprintf("no node was left to run; thread %s is %s", r.Thread, r.Status))
	}
}

// parseAnswers keys each answer by the id that it starts with, if any.
func parseAnswers(args []string) (map[string]string, error) {
	answers := map[string]string{}
	for _, arg := range args {
		id, text := service.SplitAnswer(arg)
		_, repeated := answers[id]
		switch {
		case repeated && id == "":
			return nil, errors.New("several answers must each name their question, as --answer ID=TEXT")
		case repeated:
			return nil, fmt.Errorf("question %s is given two answers", id)
		}
		answers[id] = text
	}
	return answers, nil
}

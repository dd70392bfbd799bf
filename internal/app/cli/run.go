package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
)

type runFlags struct {
	turnFlags
	editFlags
	batchFlags
	message string
	vars    []string
}

func varFlag(cmd *cobra.Command, vars *[]string) {
	cmd.Flags().StringArrayVar(vars, "var", nil, "override a var, as `NAME=VALUE`")
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run a flow once, or once for each line of a batch",
		Long: "Run a flow once. It prints the replies as they come, or else the final state.\n" +
			"On a thread that waits for an answer, the message is that answer.",
		Example: `  graphrun run faq.yaml -m "How do I return an item?"
  graphrun run chat.yaml -t mine -m "Hello" --model openai/gpt-4o-mini
  graphrun run triage.yaml --batch tickets.jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, args[0], &f) },
	}
	cmd.Flags().StringVarP(&f.message, "message", "m", "", "the user's message; - is standard input")
	varFlag(cmd, &f.vars)
	a.declareSingleTurn(cmd, &f.turnFlags)
	f.editFlags.declare(cmd)
	f.batchFlags.declare(cmd)
	return cmd
}

func (a *app) run(cmd *cobra.Command, path string, f *runFlags) error {
	for _, single := range []string{"message", "thread", "at", "events"} {
		if cmd.Flags().Changed("batch") && cmd.Flags().Changed(single) {
			return usageError(cmd, fmt.Errorf("--%s is for a single run, and does not go with --batch", single))
		}
	}
	if f.restart && !cmd.Flags().Changed("batch") {
		return usageError(cmd, errors.New("--restart needs --batch"))
	}
	if f.input == "-" && (f.message == "-" || f.batch == "-") {
		return errors.New("only one flag can read standard input")
	}
	var answering []engine.Status
	if f.target.At == "" && (cmd.Flags().Changed("message") || f.input != "") {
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
	if cmd.Flags().Changed("batch") {
		return a.runBatch(cmd.Context(), flow, input, f)
	}
	return a.takeTurn(cmd.Context(), path, flow, input, &f.turnFlags)
}

package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/service"
)

func (a *app) threadsUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update ID",
		Short: "Edit a thread's state; its run keeps its place",
		Example: `  graphrun threads update trip --flow travel.yaml --set budget=9000
  echo '{"messages": {"remove": "MESSAGE_ID"}}' | graphrun threads update trip --flow travel.yaml --input -`,
	}
	var edits editFlags
	edits.declare(cmd)
	at := atFlag(cmd, "edit an earlier `checkpoint`, as a new branch")
	path := cmd.Flags().String("flow", "", "the thread's flow `file`, for its types and reducers")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *path == "":
			return usageError(cmd, errors.New("--flow is missing"))
		case edits.set == nil && edits.input == "" && *at == "":
			return usageError(cmd, errors.New("there is nothing to change without --set, --input or --at"))
		}
		result, err := a.updateThread(cmd.Context(), *path, args[0], *at, edits)
		if err == nil {
			a.printOutcome(report.OfResult(result), "thread %s is at checkpoint %s", result.Thread, result.Checkpoint)
		}
		return err
	}
	return cmd
}

func (a *app) updateThread(ctx context.Context, path, id, at string, f editFlags) (*engine.Result, error) {
	flow, err := a.service().Compile(path, nil)
	if err != nil {
		return nil, err
	}
	edits, err := a.readEdits(f, flow.Graph)
	if err != nil {
		return nil, err
	}
	w := a.newWatcher(&turnFlags{})
	defer w.stopBusy()
	return a.threads().Update(ctx, flow.Graph, id, at, edits, w.options)
}

func (a *app) threadsForkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "fork ID NEW", Short: "Copy a thread to a new one"}
	at := atFlag(cmd, "copy only as far as this `checkpoint`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.threads().Fork(cmd.Context(), args[0], *at, args[1]); err != nil {
			return err
		}
		fork, err := a.threads().Show(cmd.Context(), args[1], "")
		if err == nil {
			a.printOutcome(report.OfResult(fork), "thread %s is a copy of %s at checkpoint %s, and is %s", args[1], args[0], cmp.Or(fork.Checkpoint, engine.Origin), fork.Status)
		}
		return err
	}
	return cmd
}

func (a *app) threadsDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete ID", Short: "Remove a thread and its history, and cancel its queued runs"}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := a.threads().Delete(cmd.Context(), args[0])
		if err == nil {
			a.printOutcome(service.Pruned{Threads: 1}, "deleted thread %s", args[0])
		}
		return err
	}
	return cmd
}

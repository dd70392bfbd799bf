package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/text/duration"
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

func (a *app) threadsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove idle threads, or old checkpoints",
		Long: "With --older-than alone, remove the threads that have been idle that long, except those that are waiting or paused.\n" +
			"With --keep, remove no thread, but cut the history of each (or of each idle one) to its newest checkpoints.",
	}
	olderThan := cmd.Flags().String("older-than", "", "only threads idle for this `duration`, such as 90d")
	keep := cmd.Flags().Int("keep", 0, "how many checkpoints each thread keeps")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var idle time.Duration
		switch {
		case cmd.Flags().Changed("keep") && *keep < 1:
			return errors.New("--keep must be at least 1")
		case *olderThan == "" && *keep == 0:
			return usageError(cmd, errors.New("prune needs --older-than or --keep"))
		case *olderThan != "":
			if idle, err = duration.Parse(*olderThan); err != nil {
				return fmt.Errorf("--older-than: %w", err)
			}
		}
		removed, err := a.threads().PruneAll(cmd.Context(), time.Now().Add(-idle), *keep)
		if removed.Spared > 0 {
			a.notify(fmt.Sprintf("kept %s waiting or paused; threads delete removes one", count(removed.Spared, "idle thread")))
		}
		switch {
		case err != nil && removed.Threads+removed.Checkpoints == 0:
		case *keep > 0:
			a.printOutcome(removed, "removed %s", count(removed.Checkpoints, "checkpoint"))
		default:
			a.printOutcome(removed, "removed %s", count(removed.Threads, "thread"))
		}
		return err
	}
	return cmd
}

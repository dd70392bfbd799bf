package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/duration"
	"github.com/graphrun/graphrun/internal/report"
)

func (a *app) threadsUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update ID",
		Short: "Edit a thread's state; its run keeps its place",
		Example: `  graphrun threads update trip --flow travel.yaml --set budget=9000
  echo '{"messages": {"remove": "MESSAGE_ID"}}' | graphrun threads update trip --flow travel.yaml --input -`,
		Args: argsAsInUse,
	}
	var edits editFlags
	edits.declare(cmd)
	asJSON, at := jsonFlag(cmd), atFlag(cmd, "edit an earlier `checkpoint`, as a new branch")
	path := cmd.Flags().String("flow", "", "the thread's flow `file`, for its types and reducers")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *path == "":
			return usageError(cmd, errors.New("--flow is missing"))
		case edits.set == nil && edits.input == "" && *at == "":
			return usageError(cmd, errors.New("there is nothing to change without --set, --input or --at"))
		}
		result, err := a.updateThread(cmd.Context(), *path, engine.Target{Thread: args[0], User: a.user, At: *at}, edits)
		if err == nil {
			a.printOutcome(*asJSON, report.OfResult(result), "thread %s is at checkpoint %s", result.Thread, result.Checkpoint)
		}
		return err
	}
	return cmd
}

func (a *app) updateThread(ctx context.Context, path string, target engine.Target, f editFlags) (*engine.Result, error) {
	flow, err := a.compile(path, nil)
	if err != nil {
		return nil, err
	}
	edits, err := a.readEdits(f, flow.Graph)
	if err != nil {
		return nil, err
	}
	return a.watch(&turnFlags{}, func(options engine.Options) (*engine.Result, error) {
		return engine.NewRunner(flow.Graph, a.openStore()).Update(ctx, target, edits, options)
	})
}

// printOutcome says what a command changed: as data, or in a sentence.
func (a *app) printOutcome(asJSON bool, data any, format string, args ...any) {
	if asJSON {
		a.stdout.printJSON(data)
	} else {
		a.stdout.printf("%s\n", a.stdout.safe(fmt.Sprintf(format, args...)))
	}
}

func (a *app) threadsForkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "fork ID NEW", Short: "Copy a thread to a new one", Args: argsAsInUse}
	asJSON, at := jsonFlag(cmd), atFlag(cmd, "copy only as far as this `checkpoint`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.threads().Fork(cmd.Context(), args[0], *at, args[1]); err != nil {
			return err
		}
		fork, err := a.threads().Show(cmd.Context(), args[1], "")
		if err == nil {
			a.printOutcome(*asJSON, report.OfResult(fork), "thread %s is a copy of %s at checkpoint %s, and is %s", args[1], args[0], fork.Checkpoint, fork.Status)
		}
		return err
	}
	return cmd
}

func (a *app) threadsDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete ID", Short: "Remove a thread and its history", Args: argsAsInUse}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := a.threads().Delete(cmd.Context(), args[0])
		if err == nil {
			a.printOutcome(*asJSON, pruned{Threads: 1}, "deleted thread %s", args[0])
		}
		return err
	}
	return cmd
}

// pruned counts what was removed.
type pruned struct {
	Threads     int `json:"threads"`
	Checkpoints int `json:"checkpoints"`
}

func (a *app) threadsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove idle threads, or old checkpoints",
		Long: "With --older-than alone, remove the threads that have been idle that long, except those that are waiting or paused.\n" +
			"With --keep, remove no thread, but cut the history of each (or of each idle one) to its newest checkpoints.",
		Args: argsAsInUse,
	}
	asJSON := jsonFlag(cmd)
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
		removed, err := a.pruneThreads(cmd.Context(), time.Now().Add(-idle), *keep)
		switch {
		case err != nil && removed == pruned{}:
		case *keep > 0:
			a.printOutcome(*asJSON, removed, "removed %s", count(removed.Checkpoints, "checkpoint"))
		default:
			a.printOutcome(*asJSON, removed, "removed %s", count(removed.Threads, "thread"))
		}
		return err
	}
	return cmd
}

// pruneThreads goes on past a damaged thread, and then reports it.
func (a *app) pruneThreads(ctx context.Context, idleSince time.Time, keep int) (removed pruned, damage error) {
	threads, spared := a.threads(), 0
	for thread, err := range threads.List(ctx, engine.Filter{User: a.user}) {
		switch {
		case ctx.Err() != nil:
			return removed, ctx.Err()
		case err != nil, thread.UpdatedAt.After(idleSince):
		case keep > 0:
			var n int
			n, err = threads.Prune(ctx, thread.ID, keep)
			removed.Checkpoints += n
		case thread.Status == engine.Waiting || thread.Status == engine.Paused:
			spared++
		default:
			err = deleteIfIdle(ctx, threads, thread, &removed)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			damage = err
		}
	}
	if spared > 0 {
		a.notify(fmt.Sprintf("kept %s waiting or paused; threads delete removes one", count(spared, "idle thread")))
	}
	return removed, damage
}

// deleteIfIdle looks again, as a long prune gives a thread time to come back into use.
func deleteIfIdle(ctx context.Context, threads engine.Threads, listed engine.Thread, removed *pruned) error {
	now, err := threads.Get(ctx, listed.ID)
	if err != nil || now.Status == engine.Running || !now.UpdatedAt.Equal(listed.UpdatedAt) {
		return err
	}
	if err = threads.Delete(ctx, listed.ID); err == nil {
		removed.Threads++
	}
	return err
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/text/duration"
)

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
			err = a.deleteIfIdle(ctx, thread, &removed)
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
func (a *app) deleteIfIdle(ctx context.Context, listed engine.Thread, removed *pruned) error {
	now, err := a.threads().Get(ctx, listed.ID)
	if err != nil || now.Status == engine.Running || !now.UpdatedAt.Equal(listed.UpdatedAt) {
		return err
	}
	if err = a.deleteThread(ctx, listed.ID); err == nil {
		removed.Threads++
	}
	return err
}

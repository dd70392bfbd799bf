package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/text/duration"
)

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

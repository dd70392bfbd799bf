package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
)

// A checkup is what db check found.
type checkup struct {
	OK       bool     `json:"ok"`
	Whole    []string `json:"whole"`   // threads
	Damaged  []string `json:"damaged"` // threads
	Problems []string `json:"problems"`
}

func (a *app) dbCheckCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check", Short: "Read everything, and say what is damaged and which threads are whole", Args: argsAsInUse}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := a.requireDatabase(); err != nil {
			return err
		}
		c, err := a.checkDatabase(cmd.Context())
		switch {
		case err != nil:
			return err
		case c.OK:
			a.printOutcome(*asJSON, c, "no damage in %s", count(len(c.Whole), "thread"))
			return nil
		}
		a.printOutcome(*asJSON, c, "%s\n%s damaged: %s\n%s whole, which db export saves: %s", strings.Join(c.Problems, "\n"),
			count(len(c.Damaged), "thread"), strings.Join(c.Damaged, ", "), count(len(c.Whole), "thread"), strings.Join(c.Whole, ", "))
		return exit(exitFailed)
	}
	return cmd
}

// checkDatabase checks the file's pages and checksums, then what the threads' records say.
func (a *app) checkDatabase(ctx context.Context) (checkup, error) {
	c := checkup{Whole: []string{}, Problems: []string{}}
	damaged := map[string]bool{}
	if db, isFile := a.openStore().(*bolt.DB); isFile {
		found, err := db.Check(ctx)
		if err != nil {
			return c, err
		}
		for _, damage := range found {
			c.Problems, damaged[damage.Thread] = append(c.Problems, damage.String()), true
		}
	}
	for thread, err := range a.threads().List(ctx, engine.Filter{}) {
		if damaged[thread.ID] {
			continue
		}
		if err == nil {
			err = a.threads().Verify(ctx, thread.ID)
		}
		switch {
		case ctx.Err() != nil:
			return c, ctx.Err()
		case err == nil:
			c.Whole = append(c.Whole, thread.ID)
		case !errors.Is(err, store.ErrNotFound): // else it was deleted meanwhile
			c.Problems, damaged[thread.ID] = append(c.Problems, err.Error()), true
		}
	}
	delete(damaged, "")
	c.OK, c.Damaged = len(c.Problems) == 0, append([]string{}, slices.Sorted(maps.Keys(damaged))...)
	slices.Sort(c.Whole)
	return c, nil
}

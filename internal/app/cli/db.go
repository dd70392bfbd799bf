package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/service"
)

func (a *app) dbCommand() *cobra.Command {
	return a.parentCommand("db", "Check, compact, back up, move and erase data",
		&cobra.Command{Use: "check", Short: "Read everything, and say what is damaged and which threads are whole", RunE: a.checkDB},
		&cobra.Command{Use: "compact", Short: "Give free space back, and with it all that was deleted", RunE: a.compactDB},
		a.dbBackupCommand(),
		a.dbExportCommand(),
		&cobra.Command{Use: "import FILE", Short: "Add what db export printed; - is standard input", RunE: a.importDB},
		&cobra.Command{Use: "erase", Short: "Remove every trace of the user that --user names", RunE: a.eraseUser},
	)
}

func (a *app) checkDB(cmd *cobra.Command, _ []string) error {
	h, err := a.operator().Check(cmd.Context())
	switch {
	case err != nil:
		return err
	case h.OK:
		a.printOutcome(h, "no damage in %s", count(len(h.Whole), "thread"))
		return nil
	}
	a.printOutcome(h, "%s\n%s damaged: %s\n%s whole, which db export saves: %s", strings.Join(h.Problems, "\n"),
		count(len(h.Damaged), "thread"), strings.Join(h.Damaged, ", "), count(len(h.Whole), "thread"), strings.Join(h.Whole, ", "))
	return exit(exitFailed)
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func (a *app) compactDB(cmd *cobra.Command, _ []string) error {
	before := fileSize(a.config.DB)
	if err := a.operator().Compact(cmd.Context()); err != nil {
		return err
	}
	after := fileSize(a.config.DB)
	a.printOutcome(map[string]int64{"bytes_before": before, "bytes": after}, "compacted %s from %d to %d KiB", a.config.DB, before>>10, after>>10)
	return nil
}

// allUsersFlag returns whose data a copy is to hold: one user's, or for "" everybody's.
// GRAPHRUN_USER alone is ambiguous: it must neither narrow a backup, nor let one user be sent everybody's data.
func (a *app) allUsersFlag(cmd *cobra.Command) func() (string, error) {
	all := cmd.Flags().Bool("all-users", false, "take every user's data, although GRAPHRUN_USER names one")
	return func() (string, error) {
		switch given := cmd.Flags().Changed("user"); {
		case given && *all:
			return "", usageError(cmd, errors.New("--user and --all-users do not go together"))
		case *all:
			return "", nil
		case !given && a.user != "":
			return "", fmt.Errorf("GRAPHRUN_USER is set: pass --all-users for everybody's data, or use db export --user %s for that user's", shellWord(a.user))
		}
		return a.user, nil
	}
}

func (a *app) dbBackupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE", Short: "Copy the database as of one moment, while runs go on"}
	whose := a.allUsersFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch user, err := whose(); {
		case err != nil:
			return err
		case user != "":
			return errors.New("a backup holds the data of every user; db export --user writes one user's")
		case args[0] == "-":
			return errors.New("a backup needs a file; db export writes to standard output")
		}
		err := a.operator().Backup(cmd.Context(), args[0])
		if err == nil {
			size := fileSize(args[0])
			a.printOutcome(map[string]any{"file": args[0], "bytes": size}, "saved %d KiB to %s", size>>10, args[0])
		}
		return err
	}
	return cmd
}

func (a *app) dbExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print everything, or one user's data, as JSON lines for db import",
		Long: "Print everything as JSON lines, or with --user that user's threads, files, memory and cached answers.\n" +
			"From a damaged database it saves what is whole, names the rest and exits 1.",
	}
	whose := a.allUsersFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		user, err := whose()
		if err != nil {
			return err
		}
		exported, err := a.clientFor(user).Export(cmd.Context(), a.stdout)
		if err != nil {
			return err
		}
		for _, fault := range exported.LeftOut {
			a.printError(fmt.Errorf("left out: %w", fault.Err))
		}
		a.notify("exported " + describeCounts(exported.Counts))
		if len(exported.LeftOut) > 0 {
			return exit(exitFailed)
		}
		return nil
	}
	return cmd
}

func describeCounts(c service.Counts) string {
	threads := count(c.Threads, "thread")
	if c.Files > 0 {
		threads += " with " + count(c.Files, "file")
	}
	return fmt.Sprintf("%s, %s and %s", threads, count(c.Items, "memory item"), count(c.Entries, "cached answer"))
}

func (a *app) importDB(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("user") {
		return errors.New("db import adds the whole dump, and takes no --user; db export --user writes one user's")
	}
	source, err := a.openSource(args[0])
	if err != nil {
		return err
	}
	imported, err := a.operator().Import(cmd.Context(), source)
	if err != nil {
		return fmt.Errorf("%s: %w", sourceName(args[0]), err)
	}
	a.printOutcome(imported.Counts, "imported %s", describeCounts(imported.Counts))
	return nil
}

func (a *app) eraseUser(cmd *cobra.Command, _ []string) error {
	// GRAPHRUN_USER is not enough, or its user could be erased by accident.
	if !cmd.Flags().Changed("user") {
		return usageError(cmd, errors.New("--user is missing"))
	}
	threads, err := a.operator().Erase(cmd.Context(), a.user)
	if err == nil {
		a.printOutcome(map[string]any{"erased": a.user, "threads": threads},
			"erased %s of %s, and any memory and cached answers", count(threads, "thread"), a.user)
	}
	return err
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/workspace"
	"github.com/graphrun/graphrun/internal/service"
	"github.com/graphrun/graphrun/internal/text/phrase"
)

type diffFlags struct {
	format                                string
	withThreads, replay, showText, strict bool
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what a change to a flow does to stored threads",
		Long: "Say what a change to a flow does to stored threads, and exit 1 if it can break one.\n" +
			"With --db, also name the threads that it would break. With --replay, also say which would take\n" +
			"another route, and which prompts would change. No model or tool is called, and the database is only read.",
		Example: "  git show HEAD:support.yaml > old.yaml\n  graphrun diff old.yaml support.yaml --db " + service.DefaultDB + " --replay",
	}
	var flags diffFlags
	format := a.findingsFormat(cmd)
	cmd.Flags().BoolVar(&flags.replay, "replay", false, "run the stored threads through the new flow")
	cmd.Flags().BoolVar(&flags.showText, "show-text", false, "with --replay, let examples quote the threads")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "fail on warnings too")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if flags.showText && !flags.replay {
			return errors.New("--show-text needs --replay")
		}
		flags.format, flags.withThreads = *format, flags.replay || cmd.Flags().Changed("db") || a.config.DB != service.DefaultDB
		return a.diff(cmd.Context(), paths[0], paths[1], flags)
	}
	return cmd
}

func (a *app) diff(ctx context.Context, oldPath, newPath string, flags diffFlags) error {
	before, err := dsl.Load(oldPath)
	if err != nil {
		return err
	}
	after, err := dsl.Load(newPath)
	if err != nil {
		return err
	}
	change, err := dsl.Diff(before, after, workspace.CheckOptions())
	if err != nil {
		return err
	}
	change.HideValues = flags.replay && !flags.showText
	findings, summary := change.Findings, "the change cannot break a stored thread"
	if findings.HasErrors() {
		summary = "the change can break stored threads; --db names them"
	}
	if flags.withThreads {
		if err := a.service().RequireDatabase(); err != nil {
			if flags.replay && flags.strict { // a mistyped --db must not pass the gate
				return err
			}
			a.notify(err.Error()) // a first deployment has none yet
		}
		broken, tried, err := a.operator().TryChange(ctx, change)
		if err != nil {
			return err
		}
		findings, summary = append(findings, broken...), count(tried, "stored thread")+" tried, "+count(len(broken), "thread")+" would break"
		if tried == 0 {
			summary, flags.replay = "the database has no thread of the flow "+strings.Join(change.Names, " or "), false
		}
	}
	if flags.replay {
		runtime.GC() // the first collection is put off for short commands, and a busy replay would outgrow the second too
		replay, err := a.operator().ReplayChange(ctx, change)
		if err != nil {
			return err
		}
		findings = append(findings, replay.Findings...)
		defer a.summarizeReplay(replay, oldPath) // in every format, since no finding says what was left out
	}
	return a.reportFindings(findings, flags.format, tally(findings)+": "+summary, findings.HasErrors() || flags.strict && len(findings) > 0)
}

func (a *app) summarizeReplay(r *dsl.Replay, oldPath string) {
	say := func(format string, args ...any) { a.stderr.printf("%s\n", a.stderr.safe(fmt.Sprintf(format, args...))) }
	unreproduced := 0
	for _, ids := range r.Unreproduced {
		unreproduced += len(ids)
	}
	say("replayed %s in %s; %d stopped for a new call; %d not reproduced by %s", count(r.Turns, "turn"), count(r.Threads, "thread"), r.Stopped, unreproduced, oldPath)
	for kind, why := range []string{
		engine.OtherRoute: "it takes another route than is stored", engine.OtherWrites: "it writes other values than are stored", engine.Refused: "it fails on what is stored",
	} {
		if ids := r.Unreproduced[engine.Mismatch(kind)]; ids != nil {
			say("  in %s, %s", phrase.Some(ids, "thread"), why)
		}
	}
	if r.Partial > 0 {
		a.notify("in " + count(r.Partial, "thread") + ", the first turns were left out: they were pruned, or made by an earlier version")
	}
	if r.Borrowed != nil {
		a.notify(strings.Join(r.Borrowed, ", ") + ": missing, so the other version's was read, and a change in it does not show")
	}
	if r.Own == 0 && r.Threads > 0 {
		a.notify("no replayed run was made by exactly " + oldPath + "; to see a change in a prompt file, library or subflow, give it the old copy of that too")
	}
}

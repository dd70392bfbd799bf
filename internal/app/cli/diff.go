package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/service"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what a change to a flow does to stored threads",
		Long: "Say what a change to a flow does to stored threads, and exit 1 if it can break one.\n" +
			"With --db, also name the threads that it would break. The database is only read.",
		Example: "  git show HEAD:support.yaml > old.yaml\n  graphrun diff old.yaml support.yaml --db " + service.DefaultDB,
	}
	format := a.findingsFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return a.diff(cmd.Context(), paths[0], paths[1], *format, cmd.Flags().Changed("db") || a.config.DB != service.DefaultDB)
	}
	return cmd
}

func (a *app) diff(ctx context.Context, oldPath, newPath, format string, withThreads bool) error {
	before, err := dsl.Load(oldPath)
	if err != nil {
		return err
	}
	after, err := dsl.Load(newPath)
	if err != nil {
		return err
	}
	change, err := dsl.Diff(before, after, checkOptions())
	if err != nil {
		return err
	}
	findings, summary := change.Findings, "the change cannot break a stored thread"
	if findings.HasErrors() {
		summary = "the change can break stored threads; --db names them"
	}
	if withThreads {
		if err := a.service().RequireDatabase(); err != nil { // a first deployment has none yet
			a.notify(err.Error())
		}
		broken, tried, err := a.operator().TryChange(ctx, change)
		if err != nil {
			return err
		}
		findings, summary = append(findings, broken...), count(tried, "stored thread")+" tried, "+count(len(broken), "thread")+" would break"
		if tried == 0 {
			summary = "the database has no thread of the flow " + strings.Join(change.Names, " or ")
		}
	}
	return a.reportFindings(findings, format, tally(findings)+": "+summary, findings.HasErrors())
}

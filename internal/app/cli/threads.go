package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/lists"
)

func (a *app) threadsCommand() *cobra.Command {
	return a.completeIDs(a.parentCommand("threads", "List, inspect, edit, fork and remove threads",
		a.threadsListCommand(), a.threadsShowCommand(), a.threadsHistoryCommand(), a.threadsTraceCommand(), a.threadsFileCommand(), a.threadsTestCommand(),
		a.threadsUpdateCommand(), a.threadsForkCommand(), a.threadsDeleteCommand(), a.threadsPruneCommand()))
}

func (a *app) threadsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List threads, the last updated first"}
	flow := cmd.Flags().String("flow", "", "only those of the flow with this `name`, or in this YAML file")
	status := cmd.Flags().String("status", "", "only those with this `status`")
	limit := cmd.Flags().Uint("limit", 0, "at most this many")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := oneOf("status", *status, "done", "waiting", "paused", "failed", "cancelled", "running", "unfinished"); err != nil && *status != "" {
			return err
		}
		if extension := filepath.Ext(*flow); extension == ".yaml" || extension == ".yml" {
			compiled, err := a.service().Compile(*flow, nil)
			if err != nil {
				return err
			}
			*flow = compiled.Graph.Name
		}
		return a.listThreads(cmd.Context(), engine.Filter{Flow: *flow, Status: engine.Status(*status)}, int(*limit))
	}
	return cmd
}

func (a *app) listThreads(ctx context.Context, filter engine.Filter, limit int) error {
	threads := []report.Thread{}
	var damage error
	for thread, err := range a.threads().List(ctx, filter) {
		if err != nil {
			damage = err
		} else if threads = append(threads, report.OfThread(thread)); len(threads) == limit {
			break
		}
	}
	switch {
	case len(threads) == 0 && damage != nil:
	case a.json:
		a.stdout.printJSON(threads)
	case len(threads) == 0:
		a.notify("there are no threads")
	default:
		a.stdout.printTable([]string{"THREAD", "FLOW", "USER", "STATUS", "UPDATED"}, lists.Map(threads, func(t report.Thread) []string {
			return []string{t.Thread, t.Flow, t.User, string(t.Status), localTime(t.UpdatedAt)}
		}))
	}
	return damage
}

func atFlag(cmd *cobra.Command, usage string) *string { return cmd.Flags().String("at", "", usage) }

func (a *app) threadsShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a thread's status and state"}
	at := atFlag(cmd, "as it was at this `checkpoint`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.showThread(cmd.Context(), args[0], *at) }
	return cmd
}

func (a *app) showThread(ctx context.Context, id, at string) error {
	r, err := a.threads().Show(ctx, id, at)
	if err != nil {
		return err
	}
	if a.json {
		a.stdout.printJSON(report.OfResult(r))
		return nil
	}
	line := func(label, text string) { a.printField(11, label, text) }
	line("thread", r.Thread)
	line("flow", r.Flow)
	line("user", r.User)
	line("status", string(r.Status))
	line("checkpoint", r.Checkpoint)
	line("next", strings.Join(r.Next, ", "))
	line("usage", describeUsage(r.Usage))
	if r.Failure != nil {
		line("error", r.Failure.Error())
	}
	for _, q := range r.Questions {
		line("question", q.ID+"  "+q.Text)
	}
	a.stdout.printf("\n")
	for _, name := range slices.Sorted(maps.Keys(r.State)) {
		a.stdout.printf("%s:%s\n", a.stdout.paint(bold, name), a.stdout.safe(describeValue(r.State[name])))
	}
	return nil
}

func describeUsage(u engine.Usage) string {
	var parts []string
	if u.Calls > 0 {
		in := fmt.Sprintf("%d tokens in", u.InputTokens)
		if u.CachedTokens > 0 {
			in += fmt.Sprintf(" (%d cached)", u.CachedTokens)
		}
		parts = append(parts, count(u.Calls, "model call"), in, fmt.Sprintf("%d out", u.OutputTokens))
	}
	if cost := u.KnownCost(); cost != nil && (u.Calls > 0 || *cost > 0) {
		parts = append(parts, "cost "+strconv.FormatFloat(*cost, 'f', -1, 64))
	}
	return strings.Join(parts, ", ")
}

// describeValue returns what follows a field's name: records on lines of their
// own, anything else as JSON.
func describeValue(v any) string {
	var text string
	switch records := v.(type) {
	case []value.Message:
		lines := make([]string, len(records))
		for i, m := range records {
			lines[i] = m.ID + "  " + strings.ReplaceAll(strings.TrimSpace(value.Text(m)), "\n", "\n    ")
			if len(m.Sources) > 0 {
				lines[i] += " (cites " + strings.Join(m.Sources, ", ") + ")"
			}
		}
		text = strings.Join(lines, "\n")
	case []value.Document, []value.Memory:
		text = value.Text(v)
	}
	if text == "" {
		return " " + value.JSON(v)
	}
	return strings.ReplaceAll("\n"+text, "\n", "\n  ")
}

func (a *app) threadsHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history ID", Short: "List a thread's checkpoints, the newest first"}
	all := cmd.Flags().Bool("all", false, "include other branches than the head's")
	limit := cmd.Flags().Uint("limit", 0, "at most this many")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.showHistory(cmd.Context(), args[0], engine.HistoryFilter{All: *all, Limit: int(*limit), WithoutChanges: true})
	}
	return cmd
}

func (a *app) showHistory(ctx context.Context, id string, filter engine.HistoryFilter) error {
	history, err := a.threads().History(ctx, id, filter)
	if err != nil {
		return err
	}
	if a.json {
		a.stdout.printJSON(lists.Map(history, report.OfCheckpoint))
		return nil
	}
	rows := make([][]string, len(history))
	for i, c := range history {
		ran := strings.Join(c.Ran(), ", ")
		if c.Source != engine.FromStep {
			ran = "(" + c.Source.String() + ")"
		}
		rows[i] = []string{c.ID, c.Parent, localTime(c.CreatedAt), strconv.Itoa(c.Step), ran, strings.Join(c.Next, ", ")}
	}
	a.stdout.printTable([]string{"CHECKPOINT", "PARENT", "TIME", "STEP", "RAN", "NEXT"}, rows)
	return nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/search/memory"
)

func (a *app) memoryCommand() *cobra.Command {
	return a.parentCommand("memory", "List, search, edit, import and prune long-term memory",
		a.memoryListCommand(), a.memoryGetCommand(), a.memoryPutCommand(), a.memorySearchCommand(),
		a.memoryHistoryCommand(), a.memoryDeleteCommand(), a.memoryPruneCommand(), a.memoryImportCommand())
}

// A memoryCall is one of the memory commands, with the flags that they share.
type memoryCall struct {
	*memory.Client
	ns    store.Namespace
	named bool // ns was given, by --user or --namespace
	args  []string
}

// withMemory gives cmd the shared flags, and makes run its work.
func (a *app) withMemory(cmd *cobra.Command, run func(context.Context, *memoryCall) error) *cobra.Command {
	namespace := cmd.Flags().String("namespace", "", "a `path` such as teams/red, or a JSON list, in place of users/USER")
	flow := cmd.Flags().String("flow", "", "a flow `file` whose models.memory embeds what is stored or searched")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		call := &memoryCall{
			ns:    memory.UserNamespace(cmp.Or(a.user, engine.DefaultUser)),
			named: a.user != "" || *namespace != "", args: args,
		}
		if cmd.Flags().Changed("namespace") {
			if call.ns, err = memory.ParseNamespace(*namespace); err != nil {
				return fmt.Errorf("--namespace: %w", err)
			}
		}
		if call.Client, err = a.client().Memory(call.ns); err != nil {
			return err
		}
		if *flow != "" {
			compiled, err := a.service().Compile(*flow, nil)
			if err != nil {
				return err
			}
			if call.Embedder = inspect.Of(compiled).Embedder("memory"); call.Embedder == nil {
				a.notify(*flow + " has no models.memory, so memory is searched by keyword alone")
			}
		}
		return run(cmd.Context(), call)
	}
	return cmd
}

func kindsFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("kind", nil, "only records of this `kind`; repeatable")
}

func (a *app) memoryListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the records of a namespace and those beneath it, the newest first"}
	kinds, limit := kindsFlag(cmd), cmd.Flags().Uint("limit", 0, "at most this many")
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		return a.listMemory(ctx, m, memory.Filter{Kinds: *kinds, Limit: int(*limit)})
	})
}

func (a *app) listMemory(ctx context.Context, m *memoryCall, filter memory.Filter) error {
	records, err := m.List(ctx, m.ns, filter)
	if err == nil {
		a.printRecords(m, records, "nothing is stored in "+memory.FormatNamespace(m.ns))
	}
	return err
}

func (a *app) memorySearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search QUERY", Short: "Show what retrieve would find in memory",
		Example: `  graphrun memory search "what is my dog called?" --user ann`,
	}
	kinds := kindsFlag(cmd)
	topK := cmd.Flags().Int("top-k", memory.DefaultHits, "the most results")
	minScore := cmd.Flags().Float64("min-score", 0, "the least score, in 0..1")
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		switch {
		case *topK < 1:
			return errors.New("--top-k must be at least 1")
		case !(*minScore >= 0 && *minScore <= 1):
			return errors.New("--min-score must lie in 0..1")
		}
		query := memory.Query{Text: m.args[0], Filter: memory.Filter{Kinds: *kinds, Limit: *topK}, MinScore: *minScore}
		hits, err := m.Search(ctx, m.ns, query)
		if err == nil {
			a.printRecords(m, hits, "nothing in "+memory.FormatNamespace(m.ns)+" matches")
		}
		return err
	})
}

func (a *app) memoryHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history KEY", Short: "List what a key has held, the newest first"}
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		versions, err := m.History(ctx, m.ns, m.args[0])
		if err == nil {
			a.printRecords(m, versions, "")
		}
		return err
	})
}

func (a *app) memoryGetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "get KEY", Short: "Show one record"}
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		record, err := m.Get(ctx, m.ns, m.args[0])
		switch {
		case err != nil:
		case a.json:
			a.stdout.printJSON(record)
		default:
			a.printRecord(&record)
		}
		return err
	})
}

func (a *app) printRecord(r *memory.Record) {
	line := func(label, text string) { a.printField(10, label, text) }
	line("namespace", memory.FormatNamespace(r.Namespace))
	line("key", r.Key)
	line("kind", r.Kind)
	line("text", r.Text)
	if r.Value != nil {
		line("value", value.JSON(r.Value))
	}
	line("thread", r.Thread)
	line("created", localTime(r.CreatedAt))
	line("updated", localTime(r.UpdatedAt))
	if !r.ExpiresAt.IsZero() {
		line("expires", localTime(r.ExpiresAt))
	}
}

// printRecords shows scores and namespaces only where they tell records apart.
func (a *app) printRecords(m *memoryCall, records []memory.Record, ifNone string) {
	switch {
	case a.json:
		a.stdout.printJSON(records)
		return
	case len(records) == 0:
		a.notify(ifNone)
		return
	}
	scored := records[0].Score > 0
	nested := slices.ContainsFunc(records, func(r memory.Record) bool { return len(r.Namespace) > len(m.ns) })
	row := func(score, ns string, rest ...string) (cells []string) {
		if scored {
			cells = append(cells, score)
		}
		if nested {
			cells = append(cells, ns)
		}
		return append(cells, rest...)
	}
	rows := make([][]string, len(records))
	for i, r := range records {
		text := cmp.Or(r.Text, value.JSON(r.Value))
		if r.Deleted {
			text = "(deleted)"
		}
		rows[i] = row(fmt.Sprintf("%.2f", r.Score), memory.FormatNamespace(r.Namespace), r.Key, r.Kind, localTime(r.UpdatedAt), text)
	}
	a.stdout.printTable(row("SCORE", "NAMESPACE", "KEY", "KIND", "UPDATED", "TEXT"), rows)
}

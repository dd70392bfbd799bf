package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/text/duration"
)

func (a *app) memoryPutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "put [KEY]", Short: "Store a record; without a key it gets KIND-N",
		Example: `  graphrun memory put home --user ann --kind location --text "Lives in York"`,
	}
	text := cmd.Flags().String("text", "", "what the record says")
	kind := cmd.Flags().String("kind", "", "its `kind`; by default that of the record it replaces, or fact")
	held := cmd.Flags().String("value", "", "a `JSON` value")
	ttl := cmd.Flags().String("ttl", "", "how long it lasts, as a `duration` such as 90d")
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) (err error) {
		change := memory.Change{Namespace: m.ns, Kind: *kind, Text: *text}
		if *text == "" && *held == "" {
			return usageError(cmd, errors.New("put needs --text or --value"))
		}
		if len(m.args) > 0 {
			if change.Key = m.args[0]; change.Key == "" {
				return errors.New("the key is empty")
			}
		}
		if *held != "" {
			if change.Value, err = value.ParseJSON(*held); err != nil {
				return fmt.Errorf("--value is not JSON (a string needs its quotes): %w", err)
			}
		}
		if change.Expires, err = timeFromNow(m.Now, 1, "ttl", *ttl); err != nil {
			return err
		}
		stored, err := m.Apply(ctx, "", change)
		if err != nil {
			return err
		}
		a.printOutcome(stored[0], "stored %s in %s", stored[0].Key, memory.FormatNamespace(m.ns))
		return a.embedMemory(ctx, m, []memory.Change{change})
	})
}

// timeFromNow returns the time that a duration flag names, after now or before it,
// or zero if the flag is empty.
func timeFromNow(now time.Time, sign time.Duration, flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	d, err := duration.Parse(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--%s: %w", flag, err)
	}
	return now.Add(sign * d), nil
}

// embedMemory spares the next search the work, if --flow gave a model.
func (a *app) embedMemory(ctx context.Context, m *memoryCall, changes []memory.Change) error {
	if m.Embedder == nil {
		return nil
	}
	spaces := lists.Map(changes, func(c memory.Change) store.Namespace { return c.Namespace })
	slices.SortFunc(spaces, slices.Compare)
	bar := a.newProgress("embedding")
	err := m.Embed(ctx, slices.CompactFunc(spaces, slices.Equal), bar.set)
	bar.clear()
	if err != nil && ctx.Err() == nil {
		return exitError{exitFailed, fmt.Errorf("the records are stored, but embedding them is left to the next search: %w", err)}
	}
	return err
}

func (a *app) memoryImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Store JSON lines, all or none; - is standard input",
		Long: "Store JSON lines {namespace, key, kind, text, value, thread, created_at}, all or none; - is standard input.\n" +
			"A line needs a text or a value. One without a namespace goes to --user's or --namespace.\n" +
			"A line that is older than its key's record goes into the key's history. With --user, a line of another user is refused.",
	}
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		source, err := a.openSource(m.args[0])
		if err != nil {
			return err
		}
		changes, err := memory.ReadLines(source, m.ns, a.user)
		if err != nil {
			return fmt.Errorf("%s: %w; nothing was imported", sourceName(m.args[0]), err)
		}
		if _, err := m.Apply(ctx, "", changes...); err != nil {
			return err
		}
		a.printOutcome(map[string]int{"imported": len(changes)}, "imported %s", count(len(changes), "record"))
		return a.embedMemory(ctx, m, changes)
	})
}

func (a *app) memoryDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete [KEY]", Short: "Erase a record, or with --all every one, and their history",
		Long: "Erase a record, or with --all every one, and their history.\n" +
			"Threads keep what was said in them; db erase removes those too.",
	}
	all := cmd.Flags().Bool("all", false, "erase the namespace and those beneath it")
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		if *all == (len(m.args) > 0) {
			return usageError(cmd, errors.New("delete needs either a KEY or --all"))
		}
		selection := memory.Selection{All: *all}
		if !*all {
			selection.Key = m.args[0]
			if _, err := m.History(ctx, m.ns, selection.Key); err != nil {
				return err
			}
		}
		lost, err := m.Forget(ctx, "", m.ns, selection)
		if err == nil || len(lost) > 0 { // what went before an interruption is gone
			n := len(slices.DeleteFunc(lost, func(r memory.Record) bool { return r.Deleted && *all }))
			a.printOutcome(map[string]int{"deleted": n}, "deleted %s from %s", count(n, "record"), memory.FormatNamespace(m.ns))
		}
		return err
	})
}

func (a *app) memoryPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune", Short: "Erase expired records, and with --older-than stale ones",
		Long: "Erase expired records, and with --older-than stale ones, with their history.\n" +
			"Without --user or --namespace it goes through everyone's.",
	}
	olderThan := cmd.Flags().String("older-than", "", "also those not stated for this `duration`, such as 90d")
	return a.withMemory(cmd, func(ctx context.Context, m *memoryCall) error {
		before, err := timeFromNow(m.Now, -1, "older-than", *olderThan)
		if err != nil {
			return err
		}
		if !m.named {
			m.ns = nil
		}
		n, err := m.Prune(ctx, m.ns, before)
		if err == nil || n > 0 {
			a.printOutcome(map[string]int{"deleted": n}, "deleted %s", count(n, "record"))
		}
		return err
	})
}

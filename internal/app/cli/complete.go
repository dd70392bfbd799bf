package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// A shell waits for completions, so a large or busy database gives what it can.
const (
	maxCompletions = 200
	completionWait = 3 * time.Second
)

// completeFlowAndThread is for a command that takes a flow's file and --thread.
func (a *app) completeFlowAndThread(cmd *cobra.Command) {
	cmd.ValidArgsFunction = firstArg(cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt))
	_ = cmd.RegisterFlagCompletionFunc("thread", a.completeThreads) // it fails only for a flag that is not there
}

// completeIDs makes the children of parent whose first argument is ID offer threads.
func (a *app) completeIDs(parent *cobra.Command) *cobra.Command {
	for _, cmd := range parent.Commands() {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
		if strings.HasPrefix(cmd.Use, cmd.Name()+" ID") {
			cmd.ValidArgsFunction = firstArg(a.completeThreads)
		}
	}
	return parent
}

func firstArg(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

// completeThreads offers the last updated first. Clients choose ids, so those
// that a shell would read as more than a word are left out.
func (a *app) completeThreads(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	if a.loadSettings(cmd.Flags()) != nil { // the line's own flags have been read only now
		return nil, directive
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionWait)
	defer cancel()
	var ids []cobra.Completion
	for thread, err := range a.threads().List(ctx, engine.Filter{}) {
		if err == nil && strings.HasPrefix(thread.ID, typed) && shellWord(thread.ID) == thread.ID {
			ids = append(ids, cobra.CompletionWithDesc(thread.ID, a.stdout.safe(thread.Flow)+", "+string(thread.Status)))
		}
		if len(ids) == maxCompletions || ctx.Err() != nil {
			break
		}
	}
	return ids, directive
}

func completeInit(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	names := lists.Map(templateNames(), func(name string) string { return cobra.CompletionWithDesc(name, describeTemplate(name)) })
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeNodeTypes(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	types := lists.Map(nodes.Catalogue(), func(spec nodes.Spec) string { return cobra.CompletionWithDesc(spec.Type, spec.Summary) })
	return types, cobra.ShellCompDirectiveNoFileComp
}

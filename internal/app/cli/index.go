package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/nodes"
)

// An indexer is a knowledge base that keeps an index of its own.
type indexer interface {
	Index(ctx context.Context, progress func(done, total int)) (knowledge.Report, error)
	Matches(query nodes.Query, text string) []terms.Span
}

type indexReport struct {
	Knowledge string `json:"knowledge"`
	knowledge.Report
}

func (a *app) indexCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "index FLOW",
		Short: "Build or refresh a flow's knowledge indexes",
		Long: "Build or refresh a flow's knowledge indexes. A run does that by itself; this command shows progress,\n" +
			"counts the files that it passed over, and exits 1 if a file could not be read.\nThe rest are indexed all the same.",
	}
	a.jsonFlag(cmd)
	var vars []string
	varFlag(cmd, &vars)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flow, err := a.compileWithKnowledge(args[0], vars)
		if err != nil {
			return err
		}
		return a.index(cmd.Context(), inspect.Of(flow).Knowledge())
	}
	return cmd
}

func (a *app) compileWithKnowledge(path string, varArgs []string) (*dsl.Flow, error) {
	vars, err := readVars(varArgs)
	if err != nil {
		return nil, err
	}
	flow, err := a.service().Compile(path, vars)
	if err == nil && len(inspect.Of(flow).Knowledge()) == 0 {
		err = fmt.Errorf("%s declares no knowledge", path)
	}
	return flow, err
}

func (a *app) index(ctx context.Context, bases map[string]nodes.Retriever) error {
	var reports []indexReport
	code := exitDone
	for _, name := range slices.Sorted(maps.Keys(bases)) {
		r, err := a.indexOne(ctx, name, bases[name])
		if err != nil {
			return failure(ctx, err)
		}
		for _, problem := range r.Problems {
			a.printError(errors.New(problem))
			code = exitFailed
		}
		r.Problems = append([]string{}, r.Problems...)
		if reports = append(reports, indexReport{name, r}); !a.json {
			a.printIndexReport(name, r)
		}
	}
	if a.json {
		a.stdout.printJSON(reports)
	}
	return exit(code)
}

func (a *app) printIndexReport(name string, r knowledge.Report) {
	var more string
	if r.Headings > 0 {
		more = "; " + count(r.Headings, "heading") + " embedded"
	}
	if r.Pictures > 0 {
		more += "; " + count(r.Pictures, "picture") + " read"
	}
	a.stdout.printf("%s: %s in %s (%d added, %d changed, %d removed); %d embedded%s\n",
		name, count(r.Chunks, "passage"), count(r.Files, "file"), r.Added, r.Changed, r.Removed, r.Embedded, more)
	if len(r.Skipped) > 0 {
		a.stdout.printf("%s: %s\n", name, document.DescribeSkipped(r.Skipped))
	}
	if r.Advice != "" {
		a.stdout.printf("%s: %s\n", name, r.Advice)
	}
}

func (a *app) indexOne(ctx context.Context, name string, retriever nodes.Retriever) (knowledge.Report, error) {
	base, ok := retriever.(indexer)
	if !ok { // its settings are unusable, and any search says why
		_, err := retriever.Retrieve(ctx, nodes.Query{})
		return knowledge.Report{}, err
	}
	bar := a.newProgress(name)
	defer bar.clear()
	return base.Index(ctx, bar.set) // files first, then the passages to embed
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/nodes"
)

type searchFlags struct {
	from, rerank      string
	topK              int
	minScore          float64
	eval, vars, where []string
}

func (a *app) searchCommand() *cobra.Command {
	var f searchFlags
	cmd := &cobra.Command{
		Use:   "search FLOW [QUERY]",
		Short: "Show what retrieve would find in a flow's knowledge",
		Long: "Show what retrieve would find, with the expand and rerank of the flow's first retrieve node for that knowledge.\n" +
			"With --eval it measures recall, and what each min_score would keep and refuse.",
		Example: `  graphrun search faq.yaml "How do I return an item?"
  graphrun search faq.yaml --eval answerable.jsonl --eval unanswerable.jsonl`,
	}
	a.jsonFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "the knowledge base's `name`, if the flow has several")
	flags.IntVar(&f.topK, "top-k", 4, "the most passages")
	flags.Float64Var(&f.minScore, "min-score", 0, "the least score, from 0 to 1")
	flags.StringArrayVar(&f.where, "where", nil, "only passages whose meta has `KEY=VALUE`, or with folder=PATH that lie there; repeat a key for any of several values")
	flags.StringVar(&f.rerank, "rerank", "", "rerank with this entry of the flow's `models`")
	flags.StringArrayVar(&f.eval, "eval", nil, "a `file` of JSON lines {text, relevant}; no relevant ids means unanswerable")
	varFlag(cmd, &f.vars)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case (len(args) == 2) == (f.eval != nil):
			return usageError(cmd, errors.New("give either a QUERY or --eval"))
		case f.topK < 1:
			return errors.New("--top-k must be at least 1")
		case !(f.minScore >= 0 && f.minScore <= 1):
			return errors.New("--min-score must be from 0 to 1")
		}
		flow, err := a.compileWithKnowledge(args[0], f.vars)
		if err != nil {
			return err
		}
		base, query, err := f.choose(flow)
		if err != nil {
			return err
		}
		if f.eval != nil {
			if !flags.Changed("top-k") {
				query.TopK = 0
			}
			return a.evaluate(cmd.Context(), base, query, f.eval)
		}
		query.Text = args[1]
		return a.search(cmd.Context(), base, query)
	}
	return cmd
}

func (f *searchFlags) choose(flow *dsl.Flow) (nodes.Retriever, nodes.Query, error) {
	bases := inspect.Of(flow).Knowledge()
	names := slices.Sorted(maps.Keys(bases))
	if f.from == "" && len(names) == 1 {
		f.from = names[0]
	}
	if err := oneOf("from", f.from, names...); err != nil {
		return nil, nodes.Query{}, err
	}
	query := inspect.Of(flow).Query(f.from)
	query.TopK, query.MinScore = f.topK, f.minScore
	query.Where = map[string][]string{}
	for _, pair := range f.where {
		key, text, _ := strings.Cut(pair, "=")
		if key, text = strings.TrimSpace(key), strings.TrimSpace(text); key == "" || text == "" {
			return nil, query, fmt.Errorf("--where takes KEY=VALUE, of which neither is empty, and not %q", pair)
		}
		if key == searchapi.FolderKey {
			text = filepath.ToSlash(filepath.Clean(text))
		}
		query.Where[key] = append(query.Where[key], text)
	}
	if f.rerank != "" {
		if query.Reranker = inspect.Of(flow).Reranker(f.rerank); query.Reranker == nil {
			return nil, query, fmt.Errorf("--rerank: the flow's models have no entry %q", f.rerank)
		}
	}
	return bases[f.from], query, nil
}

func (a *app) search(ctx context.Context, base nodes.Retriever, query nodes.Query) error {
	hits, err := base.Retrieve(ctx, query)
	if err != nil {
		return failure(ctx, err)
	}
	if a.json {
		a.stdout.printJSON(append([]value.Document{}, hits...))
		return nil
	}
	if len(hits) == 0 {
		a.notify("nothing was found")
	}
	for i, hit := range hits {
		if i > 0 {
			a.stdout.printf("\n")
		}
		a.stdout.printf("%.2f  %s  %s\n", hit.Score, a.markMatches(base, query, hit.Title), a.stdout.paint(dim, a.stdout.safe(hit.ID)))
		if len(hit.Meta) > 0 {
			a.stdout.printf("      %s\n", a.stdout.paint(dim, a.stdout.safe(value.JSON(hit.Meta))))
		}
		a.stdout.printf("      %s\n", strings.ReplaceAll(a.markMatches(base, query, hit.Text), "\n", "\n      "))
	}
	return nil
}

// markMatches sets the query's words apart: by colour, or else in brackets.
func (a *app) markMatches(base nodes.Retriever, query nodes.Query, text string) string {
	text = a.stdout.safe(text)
	indexed, ok := base.(indexer)
	if !ok {
		return text
	}
	var marked strings.Builder
	done := 0
	for _, span := range indexed.Matches(query, text) {
		word := "[" + text[span.Start:span.End] + "]"
		if a.stdout.colour {
			word = a.stdout.paint(highlight, text[span.Start:span.End])
		}
		marked.WriteString(text[done:span.Start] + word)
		done = span.End
	}
	return marked.String() + text[done:]
}

func (a *app) evaluate(ctx context.Context, base nodes.Retriever, like nodes.Query, paths []string) error {
	var cases []knowledge.Case
	for _, path := range paths {
		source, err := a.openSource(path)
		if err != nil {
			return err
		}
		more, err := knowledge.ReadCases(sourceName(path), source)
		if err != nil {
			return err
		}
		cases = append(cases, more...)
	}
	e, err := knowledge.Evaluate(ctx, base, like, cases)
	if err != nil {
		return failure(ctx, err)
	}
	if a.json {
		a.stdout.printJSON(e)
		return nil
	}
	percent := func(share float64, of int) string {
		if of == 0 {
			return "-"
		}
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	a.stdout.printf("%d answerable and %d unanswerable queries\n", e.Answerable, e.Unanswerable)
	for _, recall := range e.Recall {
		a.stdout.printf("recall@%d: %s\n", recall.K, percent(recall.Share, e.Answerable))
	}
	rows := make([][]string, len(e.Thresholds))
	for i, t := range e.Thresholds {
		rows[i] = []string{fmt.Sprint(t.MinScore), percent(t.Keeps, e.Answerable), percent(t.Finds, e.Answerable), percent(t.Refuses, e.Unanswerable)}
	}
	a.stdout.printf("\n")
	a.stdout.printTable([]string{"MIN_SCORE", "KEEPS ANSWERABLE", "WITH A RELEVANT HIT", "REFUSES UNANSWERABLE"}, rows)
	return nil
}

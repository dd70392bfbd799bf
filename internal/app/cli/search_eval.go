package cli

import (
	"context"
	"fmt"

	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/nodes"
)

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

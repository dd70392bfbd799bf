package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/internal/text/textfile"
)

// A Case is a query and the ids or sources of the passages that answer it. With
// none, the right answer is "I don't know".
type Case struct {
	Text     string
	Relevant []string
}

const maxCaseSize = 1 << 20

// ReadCases reads JSON lines of {text, relevant}. Its errors start with name and the line.
func ReadCases(name string, in io.Reader) ([]Case, error) {
	var cases []Case
	for line, err := range textfile.Lines(in, maxCaseSize) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		c, err := parseCase(line.Text)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line.Number, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s: holds no queries", name)
	}
	return cases, nil
}

func parseCase(line string) (c Case, err error) {
	const wanted = `want {"text": "…", "relevant": ["ID", …]}`
	parsed, err := value.ParseJSON(line)
	if err != nil {
		return c, fmt.Errorf("%s: %w", wanted, err)
	}
	entries, _ := parsed.(map[string]any)
	ids, isList := entries["relevant"].([]any)
	if !isList && entries["relevant"] != nil {
		return c, errors.New(wanted)
	}
	for _, id := range ids {
		c.Relevant = append(c.Relevant, value.Text(id))
	}
	for key := range entries { // a misspelling would make the query an unanswerable one
		if hint := spell.Hint(key, []string{"relevant"}); hint != "" && entries["relevant"] == nil && key != "relevant" {
			return c, fmt.Errorf("unknown key %q%s", key, hint)
		}
	}
	if c.Text, _ = entries["text"].(string); strings.TrimSpace(c.Text) == "" {
		return c, errors.New(`the query has no "text"`)
	}
	return c, nil
}

// An Evaluation says how well a retriever did. Shares lie in 0..1, and are 0 where no case counts.
type Evaluation struct {
	Answerable   int         `json:"answerable"`
	Unanswerable int         `json:"unanswerable"`
	Recall       []Recall    `json:"recall"`
	Thresholds   []Threshold `json:"thresholds"`
}

// A Recall is the mean share of a query's relevant passages among its first K hits.
type Recall struct {
	K     int     `json:"k"`
	Share float64 `json:"share"`
}

// A Threshold is what one min_score would do.
type Threshold struct {
	MinScore float64 `json:"min_score"`
	Keeps    float64 `json:"keeps"`   // answerable queries that still get a hit
	Finds    float64 `json:"finds"`   // answerable queries that still get a relevant hit
	Refuses  float64 `json:"refuses"` // other queries that get none
}

// Evaluate runs the cases with the Expand and Reranker of query. It gives recall
// at 1, 3 and query.TopK (10 if that is 0), and thresholds from 0.1 to 0.9.
func Evaluate(ctx context.Context, from searchapi.Retriever, query searchapi.Query, cases []Case) (Evaluation, error) {
	if query.TopK <= 0 {
		query.TopK = 10
	}
	query.MinScore = 0
	var e Evaluation
	for _, k := range slices.Compact([]int{1, min(3, query.TopK), query.TopK}) {
		e.Recall = append(e.Recall, Recall{K: k})
	}
	for tenths := 1; tenths < 10; tenths++ {
		e.Thresholds = append(e.Thresholds, Threshold{MinScore: float64(tenths) / 10})
	}
	for _, c := range cases {
		query.Text = c.Text
		hits, err := from.Retrieve(ctx, query)
		if err != nil {
			return Evaluation{}, err
		}
		e.count(c, hits)
	}
	answerable, others := float64(max(e.Answerable, 1)), float64(max(e.Unanswerable, 1))
	for i := range e.Recall {
		e.Recall[i].Share /= answerable
	}
	for i, t := range e.Thresholds {
		e.Thresholds[i] = Threshold{t.MinScore, t.Keeps / answerable, t.Finds / answerable, t.Refuses / others}
	}
	return e, nil
}

// count adds one case to the sums from which the shares are made.
func (e *Evaluation) count(c Case, hits []value.Document) {
	if len(c.Relevant) == 0 {
		e.Unanswerable++
	} else {
		e.Answerable++
	}
	for i, r := range e.Recall {
		e.Recall[i].Share += c.recall(hits[:min(r.K, len(hits))])
	}
	for i := range e.Thresholds {
		t := &e.Thresholds[i]
		for len(hits) > 0 && hits[len(hits)-1].Score < t.MinScore {
			hits = hits[:len(hits)-1]
		}
		switch {
		case len(c.Relevant) == 0 && len(hits) == 0:
			t.Refuses++
		case len(c.Relevant) > 0 && len(hits) > 0:
			t.Keeps++
			t.Finds += math.Ceil(c.recall(hits))
		}
	}
}

func (c Case) recall(hits []value.Document) float64 {
	found := 0
	for _, id := range c.Relevant {
		if slices.ContainsFunc(hits, func(d value.Document) bool {
			return d.ID == id || wholeID(d.ID) == id || path.Clean(d.Source) == path.Clean(id)
		}) {
			found++
		}
	}
	return float64(found) / float64(max(len(c.Relevant), 1))
}

// wholeID removes the ~N that marks a piece of a split record.
func wholeID(id string) string {
	if rest := strings.TrimRight(id, "0123456789"); rest != id && strings.HasSuffix(rest, "~") {
		return rest[:len(rest)-1]
	}
	return id
}

package memory

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
)

// A Query is one search.
type Query struct {
	Filter
	Text     string
	MinScore float64
	Expand   map[string][]string // a word or phrase, and what else may stand for it
	Reranker Reranker            // optional
}

// A Reranker scores texts as answers to a query, each in 0..1.
type Reranker interface {
	Name() string
	Rerank(ctx context.Context, query string, texts []string) ([]float64, error)
}

// DefaultHits is how many records a search should return when nobody says.
const DefaultHits = 10

const (
	minReranked  = 20
	scoreSteps   = 1e6 // rounding hides the last bits, in which processors differ
	maxNeighbour = 400 // characters of a neighbouring turn in a hit's context
)

// Search returns the best records in and beneath prefix first. Scores lie in 0..1.
func (c *Client) Search(ctx context.Context, prefix store.Namespace, query Query) ([]Record, error) {
	all, err := c.load(ctx, prefix, query.Filter)
	if err != nil || len(all) == 0 || strings.TrimSpace(query.Text) == "" {
		return []Record{}, err
	}
	texts := newCollection(all)
	var cosines []float64
	if c.Embedder != nil {
		if cosines, err = c.cosines(ctx, texts.all, query.Text); err != nil {
			return nil, err
		}
	}
	scores := texts.scores(query, cosines)
	if query.Reranker == nil {
		return texts.best(scores, query.Limit, query.MinScore)
	}
	hits, err := texts.best(scores, max(2*min(query.Limit, len(all)), minReranked), 0)
	if err != nil || len(hits) == 0 {
		return hits, err
	}
	return rerank(ctx, query, hits)
}

func (c *collection) best(scores []float64, limit int, floor float64) ([]Record, error) {
	var places []int
	bar := floor
	for i, score := range scores {
		if scores[i] = math.Round(score*scoreSteps) / scoreSteps; scores[i] <= 0 || scores[i] < bar {
			continue
		}
		// Cutting now and then spares sorting thousands for the sake of ten.
		if places = append(places, i); limit > 0 && len(places)/2 > limit {
			places = c.sorted(places, scores)[:limit]
			bar = scores[places[limit-1]]
		}
	}
	places = limited(c.sorted(places, scores), limit)
	hits := make([]Record, len(places))
	for i, place := range places {
		var err error
		if hits[i], err = c.all[place].record(); err != nil {
			return nil, err
		}
		hits[i].Score, hits[i].Context = scores[place], c.context(place)
	}
	return hits, nil
}

func (c *collection) sorted(places []int, scores []float64) []int {
	slices.SortFunc(places, func(a, b int) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), newestFirst(c.all[a], c.all[b]), a-b)
	})
	return places
}

// context returns a turn between the one before and the one after, since "Rex"
// means nothing without "What is your dog called?".
func (c *collection) context(place int) string {
	if !c.all[place].isTurn() {
		return ""
	}
	var lines []string
	for i := place - 1; i <= place+1; i++ {
		if !c.together(place, i) {
			continue
		}
		text := c.all[i].shown().Content()
		if i != place {
			text = Clip(text, maxNeighbour)
		}
		if role := c.all[i].role(); role != "" {
			text = role + ": " + text
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

// TurnValue returns the value of a turn that was spoken in a role.
func TurnValue(role string) any { return map[string]any{"role": role} }

func (v *version) role() string {
	entries, _ := v.shown().Value.(map[string]any)
	role, _ := entries["role"].(string)
	return role
}

// Clip shortens text to at most limit characters and an ellipsis.
func Clip(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

func rerank(ctx context.Context, query Query, hits []Record) ([]Record, error) {
	texts := make([]string, len(hits))
	for i := range hits {
		texts[i] = cmp.Or(hits[i].Context, hits[i].Content())
	}
	scores, err := query.Reranker.Rerank(ctx, query.Text, texts)
	if err != nil {
		return nil, err
	}
	if len(scores) != len(hits) {
		return nil, fmt.Errorf("%s gave %d scores for %d texts", query.Reranker.Name(), len(scores), len(hits))
	}
	for i, score := range scores {
		hits[i].Score = max(0, min(score, 1))
	}
	hits = slices.DeleteFunc(hits, func(r Record) bool { return !(r.Score >= query.MinScore) })
	slices.SortStableFunc(hits, func(a, b Record) int { return cmp.Compare(b.Score, a.Score) })
	return limited(hits, query.Limit), nil
}

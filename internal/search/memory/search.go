package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// A Query is one search.
type Query struct {
	Filter
	Text     string
	MinScore float64
	Expand   map[string][]string // a word or phrase, and what else may stand for it
	Reranker modelapi.Reranker   // optional
}

// DefaultHits is how many records a search should return when nobody says.
const DefaultHits = 10

const maxNeighbour = 400 // characters of a neighbouring turn in a hit's context

// Search returns the best records in and beneath prefix first. Scores lie in 0..1.
func (c *Client) Search(ctx context.Context, prefix store.Namespace, query Query) ([]Record, error) {
	coll, err := read(ctx, c.Store, func(items store.Items) (*collection, error) {
		coll := c.newCollection(query)
		return coll, c.each(items, prefix, query.Filter, coll.add)
	})
	if err != nil || len(coll.threads) == 0 || strings.TrimSpace(query.Text) == "" {
		return []Record{}, err
	}
	coll.finish()
	var cosines []float32
	if c.Embedder != nil {
		if cosines, err = c.cosines(ctx, coll, coll.hints.withoutSpeakers(Clip(query.Text, maxEmbedded))); err != nil {
			return nil, err
		}
	}
	wanted := searchapi.Query{Text: query.Text, TopK: query.Limit, MinScore: query.MinScore, Reranker: query.Reranker}
	if wanted.TopK <= 0 {
		wanted.TopK = len(coll.all)
	}
	limit, floor := rank.Wanted(wanted)
	scores := coll.scores(cosines)
	hits, err := read(ctx, c.Store, func(items store.Items) ([]Record, error) {
		return coll.hits(items, coll.best(scores, limit, floor), scores)
	})
	if err != nil {
		return nil, err
	}
	text := func(r Record) string { return cmp.Or(r.Context, r.Content()) }
	return rank.FinishHits(ctx, wanted, hits, text, func(r *Record) *float64 { return &r.Score })
}

// best returns the places of the highest scores.
func (c *collection) best(scores []float64, limit int, floor float64) []int {
	var places []int
	cut := func() {
		slices.SortFunc(places, func(i, j int) int {
			a, b := c.all[i], c.all[j]
			return cmp.Or(cmp.Compare(scores[j], scores[i]), cmp.Compare(b.updated, a.updated), b.serial-a.serial, i-j)
		})
		places = limited(places, limit)
	}
	for i, score := range scores {
		if !(score > 0 && score >= floor) {
			continue
		}
		// Dropping the worst now and then avoids sorting thousands of records for ten hits.
		if places = append(places, i); len(places)/2 > limit {
			cut()
			floor = scores[places[limit-1]]
		}
	}
	cut()
	return places
}

func (c *collection) hits(items store.Items, places []int, scores []float64) ([]Record, error) {
	hits := make([]Record, 0, len(places))
	for _, i := range places {
		var window [3]*version
		for n := range window {
			var err error
			if window[n], err = c.reread(items, c.neighbour(i, n-1)); err != nil {
				return nil, err
			}
		}
		if window[1] == nil {
			continue
		}
		hit, err := window[1].record()
		if err != nil {
			return nil, err
		}
		if hit.Score = scores[i]; window[1].isTurn() {
			hit.Context = transcript(window)
		}
		hits = append(hits, hit)
	}
	return hits, nil
}

// transcript writes a turn between the one before and the one after, since "Rex"
// means nothing without "What is your dog called?".
func transcript(window [3]*version) string {
	var lines []string
	for n, v := range window {
		if v == nil {
			continue
		}
		text := v.recordOrZero().Content()
		if n != 1 {
			text = Clip(text, maxNeighbour)
		}
		if role := v.role(); role != "" {
			text = role + ": " + text
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

// TurnValue returns the value of a turn that was spoken in a role.
func TurnValue(role string) any { return map[string]any{"role": role} }

func (v *version) role() string {
	entries, _ := v.recordOrZero().Value.(map[string]any)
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

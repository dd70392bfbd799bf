// Package rank turns what an index finds into scored hits. It holds all that
// must be the same whatever stores the index.
package rank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/nodes"
)

// An Index stores chunks and finds those worth scoring.
type Index interface {
	// Candidates returns the limit best chunks by BM25 and, if vector is not
	// nil, the limit nearest to it, each chunk once.
	Candidates(ctx context.Context, query *terms.Query, vector []float32, limit int) ([]Candidate, error)
	// Chunk returns the chunk at a Candidate's Place.
	Chunk(ctx context.Context, place int) (value.Document, error)
}

// A Candidate is a chunk with the evidence for it.
type Candidate struct {
	Place    int     // in the order of files and then of chunks; it breaks ties
	Keywords float64 // from terms.Scorer.Score
	Meaning  float64 // from Scale.Meaning; 0 without vectors
}

const (
	defaultTopK   = 4
	minCandidates = 50
	minReranked   = 20
	scoreSteps    = 1e6 // rounding hides the last bits, in which processors differ
)

// Shortlist returns the hits for Finish to choose from, best first. Vector is
// the query's, or nil.
func Shortlist(ctx context.Context, index Index, query nodes.Query, vector []float32) ([]value.Document, error) {
	size, floor := Wanted(query)
	candidates, err := index.Candidates(ctx, terms.NewQuery(query.Text, query.Expand), vector, max(size, minCandidates))
	if err != nil {
		return nil, err
	}
	type scored struct {
		place int
		score float64
	}
	best := make([]scored, 0, len(candidates))
	for _, c := range candidates {
		if score := round(c.score()); score > 0 && score >= floor {
			best = append(best, scored{c.Place, score})
		}
	}
	slices.SortFunc(best, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), a.place-b.place) })
	hits := make([]value.Document, min(size, len(best)))
	for i := range hits {
		if hits[i], err = index.Chunk(ctx, best[i].place); err != nil {
			return nil, err
		}
		hits[i].Score = best[i].score
	}
	return hits, nil
}

// Wanted returns how long a shortlist may be and the least score on it. A
// reranker gets more to choose from, and has the say on what is good enough.
func Wanted(query nodes.Query) (size int, floor float64) {
	if query.Reranker != nil {
		return max(2*topK(query), minReranked), 0
	}
	return topK(query), query.MinScore
}

// Finish reranks a shortlist if the query asks for that, and keeps the best.
func Finish(ctx context.Context, query nodes.Query, hits []value.Document) ([]value.Document, error) {
	if query.Reranker != nil && len(hits) > 0 {
		if err := rerank(ctx, query, hits); err != nil {
			return nil, err
		}
	}
	hits = slices.DeleteFunc(hits, func(d value.Document) bool { return d.Score < query.MinScore })
	slices.SortStableFunc(hits, func(a, b value.Document) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(len(hits), topK(query))], nil
}

func rerank(ctx context.Context, query nodes.Query, hits []value.Document) error {
	texts := make([]string, len(hits))
	for i, hit := range hits {
		texts[i] = ModelText(hit)
	}
	scores, err := query.Reranker.Rerank(ctx, query.Text, texts)
	if err != nil {
		return err
	}
	if len(scores) != len(hits) {
		return fmt.Errorf("%s gave %d scores for %d texts", query.Reranker.Name(), len(scores), len(hits))
	}
	for i, score := range scores {
		hits[i].Score = Clamp(score)
	}
	return nil
}

// ModelText returns a chunk as embedding and rerank models read it.
func ModelText(chunk value.Document) string {
	if chunk.Title == "" {
		return chunk.Text
	}
	return chunk.Title + "\n" + chunk.Text
}

// Clamp brings a score from elsewhere into 0..1.
func Clamp(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return max(0, min(score, 1))
}

func topK(query nodes.Query) int {
	if query.TopK <= 0 {
		return defaultTopK
	}
	return min(query.TopK, math.MaxInt32/4)
}

func round(score float64) float64 { return math.Round(score*scoreSteps) / scoreSteps }

// Package rank turns keyword scores and cosines into ranked hits. Knowledge and
// memory both rank through it, so that a score means the same in both.
package rank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

const (
	defaultTopK = 4
	minReranked = 20
	scoreSteps  = 1e6
)

// Wanted returns how long a shortlist may be and the least score on it. A
// reranker gets more to choose from, and MinScore applies to its scores only.
func Wanted(query searchapi.Query) (size int, floor float64) {
	if query.Reranker != nil {
		return max(2*topK(query), minReranked), 0
	}
	return topK(query), query.MinScore
}

// Finish reranks a shortlist of chunks if the query asks for that, and keeps the best.
func Finish(ctx context.Context, query searchapi.Query, hits []value.Document) ([]value.Document, error) {
	return FinishHits(ctx, query, hits, ModelText, func(d *value.Document) *float64 { return &d.Score })
}

// FinishHits is Finish for any type of hit. text returns what a reranker reads
// of a hit, and score points to its score.
func FinishHits[Hit any](ctx context.Context, query searchapi.Query, hits []Hit, text func(Hit) string, score func(*Hit) *float64) ([]Hit, error) {
	if query.Reranker != nil && len(hits) > 0 {
		if err := rerank(ctx, query.Reranker, query.Text, hits, text, score); err != nil {
			return nil, err
		}
	}
	hits = slices.DeleteFunc(hits, func(hit Hit) bool { return *score(&hit) < query.MinScore })
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(*score(&b), *score(&a)) })
	return hits[:min(len(hits), topK(query))], nil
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

func topK(query searchapi.Query) int {
	if query.TopK <= 0 {
		return defaultTopK
	}
	return min(query.TopK, math.MaxInt32/4)
}

// Round drops the last bits of a score, in which processors differ.
func Round(score float64) float64 { return math.Round(score*scoreSteps) / scoreSteps }

// Embed returns one vector for each text, all of one size.
func Embed(ctx context.Context, model modelapi.Embedder, texts []string) ([][]float32, error) {
	vectors, err := model.Embed(ctx, texts)
	switch {
	case err != nil:
		return nil, err
	case len(vectors) != len(texts):
		return nil, fmt.Errorf("%s gave %d vectors for %d texts", model.Name(), len(vectors), len(texts))
	case slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }):
		return nil, fmt.Errorf("%s gave vectors that are empty or differ in size", model.Name())
	}
	return vectors, nil
}

// rerank has a model score the hits as answers to query.
func rerank[Hit any](ctx context.Context, model modelapi.Reranker, query string, hits []Hit, text func(Hit) string, score func(*Hit) *float64) error {
	texts := make([]string, len(hits))
	for i, hit := range hits {
		texts[i] = text(hit)
	}
	scores, err := model.Rerank(ctx, query, texts)
	if err != nil {
		return err
	}
	if len(scores) != len(hits) {
		return fmt.Errorf("%s gave %d scores for %d texts", model.Name(), len(scores), len(hits))
	}
	for i := range hits {
		*score(&hits[i]) = Clamp(scores[i])
	}
	return nil
}

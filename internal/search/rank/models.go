package rank

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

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

package knowledge

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/rank"
)

const maxQueryVectors = 256

// queryVectors has the vectors of recent queries, since a follow-up searches for its conversation's messages again.
type queryVectors struct {
	mu     sync.Mutex
	byText map[[sha256.Size]byte][]float32
}

// embed returns the vector of a query, or nil if there is no model.
func (q *queryVectors) embed(ctx context.Context, model modelapi.Embedder, text string) (vector []float32, wasKept bool, err error) {
	if model == nil {
		return nil, false, nil
	}
	key := sha256.Sum256([]byte(text))
	q.mu.Lock()
	vector, wasKept = q.byText[key]
	q.mu.Unlock()
	if wasKept {
		return slices.Clone(vector), true, nil
	}
	model, _ = modelapi.ForQueries(model)
	vectors, err := rank.Embed(ctx, model, []string{text})
	if err != nil {
		return nil, false, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.byText == nil || len(q.byText) >= maxQueryVectors {
		q.byText = map[[sha256.Size]byte][]float32{}
	}
	q.byText[key] = slices.Clone(vectors[0])
	return vectors[0], false, nil
}

func (q *queryVectors) forget() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.byText = nil
}

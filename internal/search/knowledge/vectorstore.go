package knowledge

import (
	"context"
	"errors"
	"fmt"

	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// FromVectorStore searches a langchaingo vector store. A hit's id, source and
// title come from the metadata of those names. Its score is the store's, cut
// to 0..1, so the store must give similarities and not distances. Expand has no
// effect, as the store matches no words. Where is refused, since each store has
// a filter of its own form.
func FromVectorStore(store vectorstores.VectorStore) searchapi.Retriever { return vectorStore{store} }

type vectorStore struct{ store vectorstores.VectorStore }

func (v vectorStore) Retrieve(ctx context.Context, query searchapi.Query) ([]value.Document, error) {
	if len(query.Where) > 0 {
		return nil, errors.New("a vector store cannot apply `where`; write a Retriever that turns Query.Where into the store's own filter")
	}
	size, _ := rank.Wanted(query)
	found, err := v.store.SimilaritySearch(ctx, query.Text, size)
	if err != nil {
		return nil, fmt.Errorf("vector store: %w", err)
	}
	hits := make([]value.Document, len(found))
	for i, d := range found {
		hits[i] = value.Document{
			ID: metadata(d, "id"), Source: metadata(d, "source"), Title: metadata(d, "title"),
			Text: d.PageContent, Score: rank.Clamp(float64(d.Score)),
		}
	}
	return rank.Finish(ctx, query, hits)
}

func metadata(d schema.Document, key string) string {
	if d.Metadata[key] == nil {
		return ""
	}
	return fmt.Sprint(d.Metadata[key])
}

// Package searchapi declares what nodes need from a search. It is a leaf, so
// that nodes and the search packages need not import each other.
package searchapi

import (
	"context"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// A Retriever finds passages in a knowledge base. It opens on first use.
type Retriever interface {
	// Retrieve returns the best passages first. Scores lie in 0..1 and mean the
	// same from query to query.
	Retrieve(ctx context.Context, query Query) ([]value.Document, error)
}

// A Query is one search.
type Query struct {
	Text     string
	TopK     int
	MinScore float64
	Expand   map[string][]string // a word or phrase, and its synonyms
	Where    map[string][]string // by key, the values of which a passage must have one; see Admits
	Reranker modelapi.Reranker   // optional
}

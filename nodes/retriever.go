package nodes

import "github.com/graphrun/graphrun/internal/search/searchapi"

// A Retriever finds passages in a knowledge base. Its one method is
//
//	Retrieve(ctx context.Context, query Query) ([]value.Document, error)
//
// which returns the best passages first. Scores lie in 0..1 and mean the same
// from query to query.
type Retriever = searchapi.Retriever

// A Query is one search. Its fields are Text, TopK, MinScore, Expand (the
// synonyms of a word or phrase) and an optional Reranker.
type Query = searchapi.Query

package dsl

import (
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/graphrun/graphrun/internal/search/knowledge"
	"github.com/graphrun/graphrun/nodes"
)

// FromVectorStore makes an entry of [Options.Retrievers] of any langchaingo
// vector store. A passage's id, source and title are the metadata of those
// names. The store's scores must be similarities, and are cut to 0..1.
func FromVectorStore(store vectorstores.VectorStore) nodes.Retriever {
	return knowledge.FromVectorStore(store)
}

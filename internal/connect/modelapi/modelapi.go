// Package modelapi declares what nodes and searches need from a model. It is a
// leaf, so that they and the model clients need not import each other.
package modelapi

import (
	"context"
	"encoding/json"

	"github.com/graphrun/graphrun/engine/value"
)

// A ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	Parameters  json.RawMessage // a JSON Schema
}

// A Reply is a Model's answer.
type Reply struct {
	Message      value.Message // from the assistant, without an id or time
	Model        string        // who answered, which after a fallback is not who was asked
	InputTokens  int
	OutputTokens int
}

// An Embedder turns texts into vectors. It connects on first use.
type Embedder interface {
	// Name returns PROVIDER/NAME.
	Name() string
	// Embed returns a vector of length 1 for each text, in order.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A Reranker judges how well texts answer a query. It connects on first use.
type Reranker interface {
	// Name returns PROVIDER/NAME.
	Name() string
	// Rerank returns a score in 0..1 for each text, in order.
	Rerank(ctx context.Context, query string, texts []string) ([]float64, error)
}

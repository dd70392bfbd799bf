package nodes

import (
	"context"
	"encoding/json"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// A Model is a chat model. It connects on first use. Call it inside
// [engine.Task.Do], so that a resumed run does not pay for a reply twice.
type Model interface {
	// Name returns PROVIDER/NAME.
	Name() string
	// Generate returns one whole reply. A reply that is cut, empty, refused or
	// stopped by its length is an error. If onText is not nil it receives the
	// content as it arrives, without reasoning.
	Generate(ctx context.Context, prompt Prompt, onText func(string)) (Reply, error)
}

// A Prompt is one request to a Model.
type Prompt struct {
	Messages    []value.Message
	Tools       []ToolSpec
	Schema      json.RawMessage // if set, the reply is asked for as JSON of this schema
	Temperature *float64        // nil leaves it to the provider
	MaxTokens   int             // 0 leaves it to the provider
}

// A ToolSpec describes a tool to a model.
type ToolSpec = modelapi.ToolSpec

// A Reply is a Model's answer.
type Reply = modelapi.Reply

// An Embedder turns texts into vectors. It connects on first use.
type Embedder = modelapi.Embedder

// A Reranker judges how well texts answer a query. It connects on first use.
type Reranker = modelapi.Reranker

// Package modelapi declares what nodes and searches need from a model. It is a
// leaf, so that they and the model clients need not import each other.
package modelapi

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/graphrun/graphrun/engine/value"
)

// A Model is a chat model. It connects on first use. Call it inside
// the engine's Task.Do, so that a resumed run does not pay for a reply twice.
type Model interface {
	// Name returns PROVIDER/NAME.
	Name() string
	// Generate returns one whole reply. A reply that is cut, empty, refused or
	// stopped by its length is an error. If onText is not nil it receives the
	// content as it arrives, without reasoning.
	Generate(ctx context.Context, prompt Prompt, onText func(string)) (Reply, error)
}

// ErrEmptyReply is in the error for a reply with no text, and no call that the prompt allows.
var ErrEmptyReply = errors.New("the reply is empty")

// A FileError is a failure that may be due to some of a prompt's files.
type FileError interface {
	error
	// RefusedFiles returns those that could not be opened or that the model did not take, if any.
	RefusedFiles() []value.File
}

// ExampleModel is the model that help and errors give as an example.
const ExampleModel = "openai/gpt-6-luna"

// The values of Prompt.ToolChoice that are not the name of a tool.
const (
	ChooseAuto     = "auto"
	ChooseRequired = "required"
	ChooseNone     = "none"
)

// ToolChoices returns the values that Prompt.ToolChoice may have with some tools.
func ToolChoices(tools []ToolSpec) []string {
	choices := []string{ChooseAuto, ChooseRequired, ChooseNone}
	for _, tool := range tools {
		choices = append(choices, tool.Name)
	}
	return choices
}

// A Prompt is one request to a Model.
type Prompt struct {
	// Messages may be any history. A user's message with no id is taken not to be sent again, so nothing from it on is cached.
	Messages    []value.Message
	Tools       []ToolSpec
	ToolChoice  string          // auto, required, none or one of Tools; "" leaves it to the provider
	Schema      json.RawMessage // if set, the reply is asked for as JSON of this schema
	Temperature *float64        // nil leaves it to the provider
	MaxTokens   int             // 0 leaves it to the provider
	Files       Files           // opens the files of Messages
}

// Files opens the files that a prompt's messages name.
type Files interface {
	// Bytes returns a file as it is stored.
	Bytes(ctx context.Context, file value.File) ([]byte, error)
	// Unpack returns a document's text and, as PNG pictures, the pages of a PDF that are scans.
	Unpack(ctx context.Context, file value.File) (text string, scans [][]byte, err error)
}

// A ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	Parameters  json.RawMessage // a JSON Schema
}

// A Reply is a Model's answer.
type Reply struct {
	Message      value.Message // from the assistant, without an id or time
	Model        string        // the model that answered, which may be a fallback
	InputTokens  int
	OutputTokens int
}

// An Embedder turns texts into vectors. It connects on first use.
type Embedder interface {
	// Name returns PROVIDER/NAME, and any prefix. Vectors are stored under it.
	Name() string
	// Embed returns a unit vector for each text, in order.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A Reranker judges how well texts answer a query. It connects on first use.
type Reranker interface {
	// Name returns PROVIDER/NAME.
	Name() string
	// Rerank returns a score in 0..1 for each text, in order.
	Rerank(ctx context.Context, query string, texts []string) ([]float64, error)
}

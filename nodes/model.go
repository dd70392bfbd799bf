package nodes

import "github.com/graphrun/graphrun/internal/connect/modelapi"

type (
	// A Model is a chat model, which answers a Prompt with a Reply. Call its Generate
	// inside [engine.Task.Do], so that a resumed run does not pay for a reply twice.
	Model = modelapi.Model
	// A Prompt is one request to a Model: messages, tools and options.
	Prompt = modelapi.Prompt
	// A ToolSpec describes a tool to a model by its Name, Description and Parameters.
	ToolSpec = modelapi.ToolSpec
	// A Reply is a Model's answer, with its token counts.
	Reply = modelapi.Reply
	// An Embedder turns texts into unit vectors.
	Embedder = modelapi.Embedder
	// A Reranker scores how well texts answer a query, from 0 to 1.
	Reranker = modelapi.Reranker
)

package model

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/tmc/langchaingo/llms"
)

// Keys for what langchaingo's options and responses have no field for.
const (
	schemaKey       = "graphrun:schema"        // in CallOptions.Metadata: the reply's JSON Schema
	providerDataKey = "graphrun:provider_data" // in GenerationInfo: the reply's ProviderData
)

// A chatRequest is one call of a built-in model's GenerateContent. It holds what
// is the same in every provider's API.
type chatRequest struct {
	llms.CallOptions // of these, Tools, Temperature, MaxTokens, JSONMode and StreamingFunc are obeyed

	client *Client
	schema json.RawMessage
	text   []byte // of the reply, so far
}

func (c *Client) newChatRequest(options []llms.CallOption) *chatRequest {
	r := &chatRequest{client: c}
	r.Temperature = math.NaN() // not set; 0 is a temperature
	for _, option := range options {
		option(&r.CallOptions)
	}
	r.schema, _ = r.Metadata[schemaKey].(json.RawMessage)
	return r
}

// finishBody adds what all providers name alike. The model's extra members
// replace the body's, and the call's options replace those.
func (r *chatRequest) finishBody(body members) {
	body["model"] = r.client.model
	if len(r.Tools) == 0 {
		delete(body, "tools")
	}
	body.overlay(r.client.extra)
	if body["tools"] == nil { // servers reject these without tools
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
	}
	if !math.IsNaN(r.Temperature) {
		body["temperature"] = r.Temperature
	}
	if r.StreamingFunc != nil {
		body["stream"] = true
	}
}

// streamText adds a piece to the reply's text, and passes it to StreamingFunc.
func (r *chatRequest) streamText(ctx context.Context, piece string) error {
	start := len(r.text)
	r.text = append(r.text, piece...)
	if r.StreamingFunc == nil || piece == "" {
		return nil
	}
	return r.StreamingFunc(ctx, slices.Clip(r.text[start:]))
}

func (r *chatRequest) response(stopReason string, calls []llms.ToolCall, inputTokens, outputTokens int, data providerData) *llms.ContentResponse {
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{{
		Content: string(r.text), ToolCalls: calls, StopReason: stopReason,
		GenerationInfo: map[string]any{
			"InputTokens": inputTokens, "OutputTokens": outputTokens, providerDataKey: r.client.encodeProviderData(data),
		},
	}}}
}

func unsupportedPart(part llms.ContentPart) error {
	return failf("a message has a part of type %T, which cannot be sent", part)
}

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

// providerData is what a server needs back with a message that it wrote, such as
// signed reasoning. Its JSON is stored as the message's ProviderData.
type providerData struct {
	Origin  string               `json:"origin"`
	Message openAIExtras         `json:"message,omitzero"`
	Calls   map[int]openAIExtras `json:"calls,omitempty"`  // by the tool call's position
	Blocks  []json.RawMessage    `json:"blocks,omitempty"` // Anthropic's thinking, which goes before the content
}

// openAIExtras are the members that compatible servers add to a message or a tool call.
type openAIExtras struct {
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`     // Gemini
	ReasoningContent *string         `json:"reasoning_content,omitempty"` // DeepSeek, Qwen, Kimi
	ReasoningDetails []object        `json:"reasoning_details,omitempty"` // OpenRouter
}

// A providerPart carries a message's ProviderData to a built-in model.
type providerPart struct {
	llms.ContentPart // always nil; embedding is the only way to implement it
	stored           string
}

// origin includes the host, because many services go by the name openai.
func (c *Client) origin() string { return c.provider.name + "@" + c.endpoint.base.Host }

// encodeProviderData returns "" if there is nothing to store.
func (c *Client) encodeProviderData(data providerData) string {
	m := data.Message
	if m.ReasoningContent == nil && len(m.ExtraContent)+len(m.ReasoningDetails)+len(data.Calls)+len(data.Blocks) == 0 {
		return ""
	}
	data.Origin = c.origin()
	return string(encode(data))
}

// decodeProviderData returns nil for what another server wrote, which must not be sent here.
func (c *Client) decodeProviderData(part providerPart) *providerData {
	var data providerData
	if json.Unmarshal([]byte(part.stored), &data) != nil || data.Origin != c.origin() {
		return nil
	}
	return &data
}

package model

import (
	"encoding/json"

	"github.com/tmc/langchaingo/llms"
)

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

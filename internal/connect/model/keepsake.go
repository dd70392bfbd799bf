package model

import (
	"encoding/json"

	"github.com/graphrun/graphrun/engine/value"
)

// A keepsake is what a server wants back with a message that it wrote. It is
// stored as the message's ProviderData.
type keepsake struct {
	Origin  string            `json:"origin"`
	Message object            `json:"message,omitempty"` // members of the message
	Calls   map[int]object    `json:"calls,omitempty"`   // members of its tool calls, by position
	Blocks  []json.RawMessage `json:"blocks,omitempty"`  // content blocks that go first
}

// origin includes the host, because many services go by the name openai.
func (c *Client) origin() string { return c.provider.name + "@" + c.endpoint.base.Host }

func (c *Client) seal(k keepsake) string {
	if len(k.Message)+len(k.Calls)+len(k.Blocks) == 0 {
		return ""
	}
	k.Origin = c.origin()
	return string(encode(k))
}

// keepsakeOf returns what to send with m, and never what another server wrote.
// Gemini and DeepSeek reject a tool call that comes with nothing, as one made
// before a fallback does, so they get the stand-ins that they accept.
func (c *Client) keepsakeOf(m value.Message) (keepsake, bool) {
	var k keepsake
	switch {
	case m.ProviderData != "" && json.Unmarshal([]byte(m.ProviderData), &k) == nil && k.Origin == c.origin():
		return k, true
	case len(m.ToolCalls) > 0 && c.provider.name == providerGemini:
		unsigned := json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		return keepsake{Calls: map[int]object{0: {"extra_content": unsigned}}}, true
	case len(m.ToolCalls) > 0 && c.provider.name == providerDeepSeek:
		return keepsake{Message: object{"reasoning_content": encode("")}}, true
	}
	return keepsake{}, false
}

package model

import (
	"encoding/json"
	"hash/crc32"
	"reflect"

	"github.com/tmc/langchaingo/llms"
)

// providerData is what a server needs back with a message that it wrote, such as
// signed reasoning. Its JSON is stored as the message's ProviderData.
type providerData struct {
	Origin string `json:"origin"`

	// For chat completions and Ollama:
	Message openAIExtras         `json:"message,omitzero"`
	Calls   map[int]openAIExtras `json:"calls,omitempty"` // by the tool call's position

	// For Anthropic and Responses, which want a reply's parts back in their own order:
	Layout []piece `json:"layout,omitempty"`
	Text   uint32  `json:"text,omitzero"` // the checksum of the text that Layout divides

	// For Anthropic:
	Request uint32 `json:"request,omitzero"` // the checksum of the request that this answered
	Stable  uint32 `json:"stable,omitzero"`  // of that request's stable part
	Shifted bool   `json:"shifted,omitzero"` // which did not begin with that of the request before
}

// openAIExtras are the members that compatible servers add to a message or a tool call.
type openAIExtras struct {
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`     // Gemini
	ReasoningContent *string         `json:"reasoning_content,omitempty"` // DeepSeek, Qwen, Kimi
	Reasoning        lenientText     `json:"reasoning,omitempty"`         // vLLM, Ollama
	ReasoningDetails []object        `json:"reasoning_details,omitempty"` // OpenRouter
}

// A piece is one part of a reply: reasoning, a stretch of its text, or else its next tool call.
type piece struct {
	Reasoning json.RawMessage `json:"reasoning,omitempty"` // as it is sent back
	Length    int             `json:"length,omitzero"`     // of the text, in bytes
	Phase     string          `json:"phase,omitzero"`      // of the text, in Responses
}

// textSum ignores blank text, which a message does not keep.
func textSum(text string) uint32 {
	if isBlank(text) {
		return 0
	}
	return crc32.ChecksumIEEE([]byte(text))
}

// A part is a piece with its content. Exactly one of reasoning, text and call is set.
type part struct {
	reasoning   json.RawMessage
	text, phase string
	call        *llms.ToolCall
}

// parts returns an assistant's message as its server wrote it. If it is another
// server's, or the flow has edited it, that is its text and then its calls.
func (m *message) parts() (parts []part) {
	layout, text, calls := m.data.Layout, m.text, m.calls
	if !m.fitsLayout() {
		layout = append([]piece{{Length: max(len(text), 1)}}, make([]piece, len(calls))...)
	}
	for _, p := range layout {
		switch {
		case p.Reasoning != nil:
			parts = append(parts, part{reasoning: p.Reasoning})
		case p.Length > 0:
			stretch := text[:min(p.Length, len(text))]
			if text = text[len(stretch):]; !isBlank(stretch) {
				parts = append(parts, part{text: stretch, phase: p.Phase})
			}
		default:
			parts, calls = append(parts, part{call: &calls[0]}), calls[1:]
		}
	}
	return parts
}

func (m *message) fitsLayout() bool {
	calls := 0
	for _, p := range m.data.Layout {
		if p.Reasoning == nil && p.Length <= 0 {
			calls++
		}
	}
	return m.data.Layout != nil && calls == len(m.calls) && m.data.Text == textSum(m.text)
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
	if reflect.ValueOf(data).IsZero() {
		return ""
	}
	data.Origin = c.origin()
	return string(encode(data))
}

// decodeProviderData returns nothing of what another server wrote, which must not be sent here.
func (c *Client) decodeProviderData(part providerPart) (data providerData) {
	if json.Unmarshal([]byte(part.stored), &data) != nil || data.Origin != c.origin() {
		return providerData{}
	}
	return data
}

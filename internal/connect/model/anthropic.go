package model

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// The API requires max_tokens, which covers the model's thinking too.
const anthropicMaxTokens = 32_000

// The API rejects an enum beside a list of types, but takes the enum alone.
// The schema is edited as text, which keeps the order of its properties.
var nullableEnum = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"type":\["\w+","null"\],((?:"description":"(?:[^"\\]|\\.)*",)?"enum":)`)
})

// sendMessages speaks Anthropic's Messages API.
func (s server) sendMessages(ctx context.Context, r *chatRequest) error {
	reader := anthropicReader{request: r}
	err := s.post(ctx, "messages", s.messagesBody(r), reader.read)
	reader.finish()
	return err
}

type anthropicTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	InputSchema any    `json:"input_schema"`
}

func (s server) messagesBody(r *chatRequest) members {
	tools := make([]anthropicTool, len(r.Tools))
	for i, tool := range r.Tools {
		tools[i] = anthropicTool{tool.Function.Name, tool.Function.Description, tool.Function.Parameters}
	}
	c := newAnthropicConversation(encode(tools), r.messages)
	if r.data.Request = c.sum; s.dialect.cacheMarks {
		c.markForCache(r)
	}
	body := members{"messages": c.turns, "tools": tools}
	if c.system != nil {
		body["system"] = c.system
	}
	extra := s.extra
	if s.dialect.noThinking {
		extra = maps.Clone(extra)
		delete(extra, "thinking")
	}
	r.finishBody(body, extra, anthropicChoice(r))
	// A flow's max_tokens is for the reply, so a budget for thinking comes on top.
	thinking := int(gjson.GetBytes(extra["thinking"], "budget_tokens").Int())
	if r.MaxTokens > 0 {
		body["max_tokens"] = r.MaxTokens + thinking
	} else if body["max_tokens"] == nil {
		body["max_tokens"] = s.dialect.maxTokens + thinking
	}
	if r.schema != nil {
		schema := json.RawMessage(nullableEnum().ReplaceAll(r.schema, []byte("$1")))
		body["output_config"] = withMember(extra["output_config"], "format", members{"type": "json_schema", "schema": schema})
	}
	return body
}

func anthropicChoice(r *chatRequest) any {
	switch tool := r.chosenTool(); {
	case tool != "":
		return members{"type": "tool", "name": tool}
	case r.ToolChoice == modelapi.ChooseRequired:
		return members{"type": "any"}
	case r.ToolChoice != nil:
		return members{"type": r.ToolChoice}
	default:
		return nil
	}
}

type anthropicTurn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"` // each an *anthropicPart, or thinking as it was stored
}

type anthropicPart struct {
	Type         string           `json:"type"`
	Text         string           `json:"text,omitempty"`
	ID           string           `json:"id,omitempty"`
	Name         string           `json:"name,omitempty"`
	Input        json.RawMessage  `json:"input,omitempty"`
	ToolUseID    string           `json:"tool_use_id,omitempty"`
	Content      any              `json:"content,omitempty"` // of a tool's result: a *string, or its parts
	Source       *anthropicSource `json:"source,omitempty"`
	CacheControl json.RawMessage  `json:"cache_control,omitempty"`
}

type anthropicSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func anthropicText(text string) *anthropicPart { return &anthropicPart{Type: "text", Text: text} }

func anthropicFile(f filePart) *anthropicPart {
	p := &anthropicPart{Type: "image", Source: &anthropicSource{"base64", f.MIMEType, f.Data}}
	if f.isPDF() {
		p.Type = "document"
	}
	return p
}

// An anthropicConversation is the system text and the turns of a request.
//
// A thinking block is bound to all that came before it, and is refused if any of
// that has changed. So each reply keeps the checksum of its request, and its thinking
// is sent back only after the very same tools, system text and messages.
type anthropicConversation struct {
	system []*anthropicPart
	turns  []anthropicTurn

	sum    uint32           // of all so far
	sums   []uint32         // after each message
	ends   []*anthropicPart // each message's last part that can be marked
	buffer []byte
}

func newAnthropicConversation(tools json.RawMessage, messages []message) *anthropicConversation {
	c := &anthropicConversation{sum: crc32.ChecksumIEEE(tools), sums: make([]uint32, len(messages)), ends: make([]*anthropicPart, len(messages))}
	for i := range messages {
		switch m := &messages[i]; m.role {
		case value.RoleAssistant:
			c.ends[i] = c.addReply(m)
		case value.RoleTool:
			c.ends[i] = c.addResult(m)
		default:
			c.ends[i] = c.addMessage(m)
		}
		c.sums[i] = c.sum
	}
	return c
}

func (c *anthropicConversation) addMessage(m *message) (last *anthropicPart) {
	if m.content == nil {
		return c.add(m.role, anthropicText(m.text))
	}
	for _, p := range mapParts(m.content, anthropicText, anthropicFile) {
		last = c.add(m.role, p)
	}
	return last
}

func (c *anthropicConversation) addResult(m *message) *anthropicPart {
	p := &anthropicPart{Type: "tool_result", ToolUseID: m.result.ToolCallID}
	if m.content != nil {
		p.Content = mapParts(m.content, anthropicText, anthropicFile)
	} else if m.text != "" {
		p.Content = &m.text
	}
	return c.add(value.RoleUser, p)
}

func (c *anthropicConversation) addReply(m *message) (last *anthropicPart) {
	unchanged := m.data.Request == c.sum
	for _, p := range m.parts() {
		switch {
		case p.call != nil:
			call := p.call.FunctionCall
			last = c.add(m.role, &anthropicPart{Type: "tool_use", ID: p.call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
		case p.reasoning == nil:
			last = c.add(m.role, anthropicText(p.text))
		case unchanged:
			c.sum = crc32.Update(c.sum, crc32.IEEETable, p.reasoning)
			c.addToTurn(m.role, p.reasoning)
		}
	}
	return last
}

func (c *anthropicConversation) add(role string, p *anthropicPart) *anthropicPart {
	if c.addToSum(role, p); role == value.RoleSystem {
		c.system = append(c.system, p)
	} else {
		c.addToTurn(role, p)
	}
	return p
}

func (c *anthropicConversation) addToSum(role string, p *anthropicPart) {
	var result string
	switch content := p.Content.(type) {
	case *string:
		result = *content
	case []*anthropicPart:
		for _, inner := range content {
			c.addToSum(role, inner)
		}
	}
	c.buffer = append(c.buffer[:0], p.Input...)
	for _, field := range [...]string{role, p.Text, p.ID, p.Name, p.ToolUseID, result} {
		c.buffer = append(append(c.buffer, field...), 0)
	}
	if c.sum = crc32.Update(c.sum, crc32.IEEETable, c.buffer); p.Source != nil {
		c.sum = crc32.Update(c.sum, crc32.IEEETable, p.Source.Data)
	}
}

func (c *anthropicConversation) addToTurn(role string, block any) {
	if len(c.turns) == 0 || c.turns[len(c.turns)-1].Role != role {
		c.turns = append(c.turns, anthropicTurn{Role: role})
	}
	turn := &c.turns[len(c.turns)-1]
	turn.Content = append(turn.Content, block)
}

// markForCache marks the ends of the prefixes that will be sent again. Writing
// to the cache costs a quarter more, so it marks no others.
func (c *anthropicConversation) markForCache(r *chatRequest) {
	mark := func(messages int) {
		if messages > 0 && c.ends[messages-1] != nil {
			c.ends[messages-1].CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
		}
	}
	system := len(c.system)
	if len(r.Tools) > 0 { // a round of tools repeats all
		mark(len(c.ends))
	}
	if system > 0 && r.server.systems.mayRepeat(c.sums[system-1]) {
		mark(system)
	}
	if r.stable <= system {
		return
	}
	// A history that is trimmed on every turn, or that follows a changing system
	// text, is never found again. One change, as by a summary, is no sign of that.
	var before providerData
	for i := range r.messages {
		if r.messages[i].data.Stable != 0 {
			before = r.messages[i].data
		}
	}
	r.data.Stable, r.data.Shifted = c.sums[r.stable-1], before.Stable != 0 && !slices.Contains(c.sums, before.Stable)
	if !r.data.Shifted || !before.Shifted {
		mark(r.stable)
	}
}

// systemTexts tells whether a system text is worth caching by itself.
type systemTexts struct {
	mu   sync.Mutex
	seen map[uint32]bool
}

// mayRepeat expects a client's first few texts to come again, and after those only one that already has.
func (s *systemTexts) mayRepeat(sum uint32) bool {
	const trusted, remembered = 3, 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	likely := s.seen[sum] || len(s.seen) < trusted
	if s.seen == nil || len(s.seen) >= remembered {
		s.seen = map[uint32]bool{}
	}
	s.seen[sum] = true
	return likely
}

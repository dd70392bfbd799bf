package value

import "time"

// The roles of a Message.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// Edited is the Author of a person's message whose text a node has changed.
const Edited = "(edited)"

// A Message is one entry of a conversation.
type Message struct {
	ID         string     `json:"id" expr:"id"`
	Role       string     `json:"role" expr:"role"`
	Content    string     `json:"content" expr:"content"`
	ToolCalls  []ToolCall `json:"tool_calls" expr:"tool_calls"`
	ToolCallID string     `json:"tool_call_id" expr:"tool_call_id"`
	Sources    []string   `json:"sources" expr:"sources"`
	CreatedAt  time.Time  `json:"created_at" expr:"created_at"`

	// Author is set on a user message that a node wrote, and is that node's
	// name. It is empty if the person sent the message.
	Author string `json:"-" expr:"-"`

	// ProviderData is what the model's provider needs back on the next turn,
	// such as signed reasoning. It is stored, but never shown.
	ProviderData string `json:"-" expr:"-"`
}

// MarshalJSON writes empty lists as arrays, never as null.
func (m Message) MarshalJSON() ([]byte, error) {
	type plain Message
	m.ToolCalls, m.Sources = orEmpty(m.ToolCalls), orEmpty(m.Sources)
	return marshal(plain(m))
}

// CurrentRequest returns, in order, the positions of the messages that a model
// is to answer: the latest that the person sent, and the latest user message
// that a node has written since.
func CurrentRequest(messages []Message) (positions []int) {
	for i := len(messages) - 1; i >= 0; i-- {
		switch m := &messages[i]; {
		case m.Role != RoleUser:
		case m.Author == "" || m.Author == Edited:
			return append([]int{i}, positions...)
		case positions == nil:
			positions = []int{i}
		}
	}
	return positions
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string         `json:"id" expr:"id"`
	Name string         `json:"name" expr:"name"`
	Args map[string]any `json:"args" expr:"args"`
}

// MarshalJSON writes a lack of arguments as an empty object, never as null.
func (c ToolCall) MarshalJSON() ([]byte, error) {
	type plain ToolCall
	if c.Args == nil {
		c.Args = map[string]any{}
	}
	return marshal(plain(c))
}

// A Document is a passage found in a knowledge base.
type Document struct {
	ID     string  `json:"id" expr:"id"`
	Source string  `json:"source" expr:"source"`
	Title  string  `json:"title" expr:"title"`
	Text   string  `json:"text" expr:"text"`
	Score  float64 `json:"score" expr:"score"`
}

// A Memory is a record of long-term memory.
type Memory struct {
	Key       string    `json:"key" expr:"key"`
	Kind      string    `json:"kind" expr:"kind"`
	Text      string    `json:"text" expr:"text"`
	Value     any       `json:"value" expr:"value"`
	Score     float64   `json:"score" expr:"score"`
	UpdatedAt time.Time `json:"updated_at" expr:"updated_at"`
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

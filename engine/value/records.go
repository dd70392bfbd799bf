package value

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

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
	Files      []File     `json:"files,omitempty" expr:"files"`

	// Author is the node that wrote the message. It is empty if the message came
	// from outside, as the person's own do.
	Author string `json:"author,omitempty" expr:"author"`

	// Shown says that the person sent the message or was shown it, so that they may read it again.
	Shown bool `json:"-" expr:"-"`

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

	// Meta is what its file, or the entry that names the file, says about it. It is nil if there is none.
	Meta map[string]any `json:"meta,omitempty" expr:"meta"`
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

// IsOccasional reports whether only some messages or documents have a field. An object that
// does not declare it takes them without it, or whether one fits would depend on the data.
func IsOccasional(field string) bool { return field == "author" || field == "files" || field == "meta" }

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// The records as objects, which is how flows and JSON input write them.
var (
	textType     = Type{Kind: String}
	optionalText = Type{Kind: String, Nullable: true}
	metaType     = Type{Kind: Map, Elem: &Type{}, Nullable: true}

	toolCallShape = Type{Kind: Object, Fields: []Field{
		{Name: "id", Type: textType, Required: true},
		{Name: "name", Type: textType, Required: true},
		{Name: "args", Type: MapOf(Type{})},
	}}
	messageShape = Type{Kind: Object, Fields: []Field{
		{Name: "id", Type: optionalText},
		{Name: "role", Type: textType, Default: RoleUser},
		{Name: "content", Type: optionalText},
		{Name: "tool_calls", Type: Type{Kind: List, Elem: &toolCallShape, Nullable: true}},
		{Name: "tool_call_id", Type: optionalText},
		{Name: "sources", Type: ListOf(textType)},
		{Name: "created_at", Type: optionalText},
		{Name: "author", Type: optionalText},
		{Name: "files", Type: Type{Kind: List, Elem: &fileShape, Nullable: true}},
	}}
	documentShape = Type{Kind: Object, Fields: []Field{
		{Name: "id", Type: textType},
		{Name: "source", Type: textType},
		{Name: "title", Type: textType},
		{Name: "text", Type: textType},
		{Name: "score", Type: Type{Kind: Number}},
		{Name: "meta", Type: metaType},
	}}
	memoryShape = Type{Kind: Object, Fields: []Field{
		{Name: "key", Type: textType},
		{Name: "kind", Type: textType},
		{Name: "text", Type: textType},
		{Name: "value"},
		{Name: "score", Type: Type{Kind: Number}},
		{Name: "updated_at", Type: optionalText},
	}}
)

// Element returns the type of one element of a list. For messages, documents
// and memories it is the object that may be written in place of the record.
func (t Type) Element() (Type, bool) {
	switch t.Kind {
	case List:
		return *t.Elem, true
	case Messages:
		return messageShape, true
	case Documents:
		return documentShape, true
	case Memories:
		return memoryShape, true
	default:
		return Type{}, false
	}
}

// fields is an object that has been checked against a shape. A null reads as the zero value.
type fields map[string]any

func checkFields(shape Type, v any) (fields, error) {
	object, err := shape.Coerce(v)
	entries, _ := object.(map[string]any)
	return entries, err
}

func field[T any](f fields, name string) T {
	v, _ := f[name].(T)
	return v
}

func (f fields) time(name string) (time.Time, error) {
	text := field[string](f, name)
	if text == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return t, fmt.Errorf("%s %q is not a time such as 2026-01-31T09:30:00Z", name, text)
	}
	return storedTime(t), nil
}

// ToMessage reads a message from a map, or a user message from a bare string.
func ToMessage(v any) (Message, error) {
	switch v := v.(type) {
	case Message:
		return checkMessage(v)
	case string:
		return checkMessage(Message{Role: RoleUser, Content: v})
	}
	f, err := checkFields(messageShape, v)
	if err != nil {
		return Message{}, err
	}
	m := Message{
		ID: field[string](f, "id"), Role: field[string](f, "role"),
		Content: field[string](f, "content"), ToolCallID: field[string](f, "tool_call_id"), Author: field[string](f, "author"),
	}
	for _, element := range field[[]any](f, "tool_calls") {
		call, _ := element.(map[string]any)
		m.ToolCalls = append(m.ToolCalls, ToolCall{
			ID: field[string](call, "id"), Name: field[string](call, "name"), Args: field[map[string]any](call, "args"),
		})
	}
	for _, source := range field[[]any](f, "sources") {
		m.Sources = append(m.Sources, Text(source))
	}
	if m.Files = ListOf(fileShape).Files(f["files"]); len(m.Files) < len(field[[]any](f, "files")) {
		return Message{}, errors.New("one of its files has no id")
	}
	if m.CreatedAt, err = f.time("created_at"); err != nil {
		return Message{}, err
	}
	return checkMessage(m)
}

func checkMessage(m Message) (Message, error) {
	switch m.Role {
	case "human":
		m.Role = RoleUser
	case "ai":
		m.Role = RoleAssistant
	case RoleSystem, RoleUser, RoleAssistant, RoleTool:
	default:
		return m, fmt.Errorf("unknown role %q; the roles are system, user, assistant and tool", m.Role)
	}
	m.CreatedAt = storedTime(m.CreatedAt)
	if len(m.Sources) == 0 {
		m.Sources = nil
	}
	if len(m.Files) == 0 {
		m.Files = nil
	}
	var err error
	m.ToolCalls, err = checkCalls(m.ToolCalls)
	return m, cmp.Or(err, checkText(m.ID), checkText(m.Content), checkText(m.ToolCallID))
}

func checkCalls(calls []ToolCall) ([]ToolCall, error) {
	var checked []ToolCall
	for _, call := range calls {
		args, err := MapOf(Type{}).Coerce(call.Args)
		if err = cmp.Or(err, checkText(call.ID), checkText(call.Name)); err != nil {
			return nil, fmt.Errorf("the call to %q: %w", call.Name, err)
		}
		call.Args = args.(map[string]any)
		checked = append(checked, call)
	}
	return checked, nil
}

// storedTime returns t as it will read once it has been stored.
func storedTime(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

func toDocument(v any) (Document, error) {
	d, isDocument := v.(Document)
	if !isDocument {
		f, err := checkFields(documentShape, v)
		if err != nil {
			return d, err
		}
		d = Document{
			ID: field[string](f, "id"), Source: field[string](f, "source"), Title: field[string](f, "title"),
			Text: field[string](f, "text"), Score: field[float64](f, "score"), Meta: field[map[string]any](f, "meta"),
		}
	}
	if len(d.Meta) == 0 {
		d.Meta = nil
	} else if meta, err := metaType.Coerce(d.Meta); err != nil {
		return d, within(".meta", err)
	} else {
		d.Meta = meta.(map[string]any)
	}
	return d, cmp.Or(checkText(d.Title), checkText(d.Text), checkFinite(d.Score))
}

func toMemory(v any) (Memory, error) {
	if m, ok := v.(Memory); ok {
		var err error
		m.Value, err = Type{}.Coerce(m.Value)
		m.UpdatedAt = storedTime(m.UpdatedAt)
		return m, cmp.Or(err, checkText(m.Text), checkFinite(m.Score))
	}
	f, err := checkFields(memoryShape, v)
	if err != nil {
		return Memory{}, err
	}
	updated, err := f.time("updated_at")
	return Memory{
		Key: field[string](f, "key"), Kind: field[string](f, "kind"), Text: field[string](f, "text"),
		Value: f["value"], Score: field[float64](f, "score"), UpdatedAt: updated,
	}, err
}

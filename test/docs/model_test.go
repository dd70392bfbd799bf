package docs

import (
	"encoding/json"
	"strings"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// answer is a model that does what the user's words name: it calls the tool, or
// picks the value of an enum, that they mention.
func answer(request modeltest.Request) modeltest.Response {
	said := strings.ToLower(request.Last().Content)
	fill := func(schema json.RawMessage) string {
		var s shape
		_ = json.Unmarshal(schema, &s) // without a shape it answers null, which the flow refuses
		text, _ := json.Marshal(s.sample(said))
		return string(text)
	}
	for _, tool := range request.Tools {
		if request.Last().Role == "user" && strings.Contains(said, tool.Name) {
			return modeltest.Response{ToolCalls: []modeltest.ToolCall{{ID: "call-1", Name: tool.Name, Args: fill(tool.Parameters)}}}
		}
	}
	if request.Schema != nil {
		return modeltest.Response{Text: fill(request.Schema)}
	}
	return modeltest.Response{Text: "A reply."}
}

// A shape is as much of a JSON Schema as a sample needs.
type shape struct {
	Type       any
	Enum       []any
	AnyOf      []shape
	Properties map[string]shape
}

func (s shape) sample(said string) any {
	for _, v := range s.Enum {
		if word, ok := v.(string); ok && strings.Contains(said, word) {
			return word
		}
	}
	if types, ok := s.Type.([]any); ok {
		s.Type = types[0]
	}
	switch {
	case len(s.Enum) > 0:
		return s.Enum[0]
	case len(s.AnyOf) > 0:
		return s.AnyOf[0].sample(said)
	case s.Type == "object":
		object := map[string]any{}
		for name, property := range s.Properties {
			object[name] = property.sample(said)
		}
		return object
	default:
		return map[any]any{"string": "sample", "integer": 1, "number": 1, "boolean": true, "array": []any{}}[s.Type]
	}
}

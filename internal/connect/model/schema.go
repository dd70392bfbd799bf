package model

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// withSchema adds the schema to the system text.
func withSchema(messages []value.Message, schema json.RawMessage) []value.Message {
	return append(slices.Clip(messages), value.Message{Role: value.RoleSystem, Content: "Answer with only JSON that fits this JSON Schema:\n" + string(schema)})
}

// A schema is the part of a JSON Schema that gives the types of values.
type schema struct {
	Type                 json.RawMessage
	Items                *schema
	Properties           map[string]schema
	Required             []string
	AdditionalProperties json.RawMessage
	AnyOf, OneOf         []schema
}

func parseSchema(data json.RawMessage) schema {
	var s schema
	if json.Unmarshal(data, &s) != nil {
		return schema{}
	}
	return s
}

func (s schema) allows(kind string) bool { return bytes.Contains(s.Type, []byte(kind)) }

// closed reports whether every value has a type and every object lists its
// keys, as enforcing a schema needs. OpenAI also needs all keys required.
func (s schema) closed(allRequired bool) bool {
	if s.Type == nil || s.allows("array") && (s.Items == nil || !s.Items.closed(allRequired)) {
		return false
	}
	for name, property := range s.Properties {
		if !property.closed(allRequired) || allRequired && !slices.Contains(s.Required, name) {
			return false
		}
	}
	return !s.allows("object") || string(s.AdditionalProperties) == "false"
}

// findJSON returns the JSON value in a reply that may have fences and prose
// around it, or the whole reply if there is none. Prose can hold JSON too, such
// as "[1]" or a draft, so it takes the last of those that fit the schema best.
// It never looks inside a broken value, whose parts would pass for the answer.
func findJSON(text string, schemaText json.RawMessage) string {
	if whole := repairSyntax(text); whole != "" {
		return whole
	}
	wanted := parseSchema(schemaText)
	best, bestFit := text, 0
	for rest := text; ; {
		start := strings.IndexAny(rest, "{[")
		if start < 0 {
			return best
		}
		candidate := bracketed(rest[start:])
		rest = rest[start+len(candidate):]
		if candidate = repairSyntax(candidate); candidate == "" {
			continue
		}
		if fit := wanted.fit(candidate); fit > 0 && fit >= bestFit {
			best, bestFit = candidate, fit
		}
	}
}

// bracketed returns text up to the bracket that closes its first character. An
// opening bracket that no JSON token follows is prose, and is returned alone.
func bracketed(text string) string {
	inside, starts := strings.TrimLeft(text[1:], " \t\r\n"), `"}`
	if text[0] == '[' {
		starts = `"{[]-0123456789tfn`
	}
	if inside == "" || !strings.Contains(starts, inside[:1]) {
		return text[:1]
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			if depth--; depth == 0 {
				return text[:i+1]
			}
		case !quoted && c == '`': // a fence ends a value that was left open
			return text[:i]
		}
	}
	return text
}

// fit is 0 for text that is not JSON of the schema's type, and grows with the
// number of the schema's keys that it has.
func (s schema) fit(text string) int {
	if text[0] == '[' {
		if s.allows("object") {
			return 0
		}
		return 1
	}
	var members object
	if s.allows("array") || json.Unmarshal([]byte(text), &members) != nil {
		return 0
	}
	fit := 1
	for name := range s.Properties {
		if members[name] != nil {
			fit++
		}
	}
	return fit
}

package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Small models get the spelling of JSON wrong more often than its meaning. What
// leaves no doubt is repaired here, since asking again would be paid for.

// repairSyntax returns text as valid JSON, if all that is wrong is a comma before a
// closing bracket, or a line break or tab in a string. Otherwise it returns "".
func repairSyntax(text string) string {
	if text = strings.TrimSpace(text); json.Valid([]byte(text)) {
		return text
	}
	repaired, quoted := make([]byte, 0, len(text)), false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\' && i+1 < len(text):
			repaired, i = append(repaired, c, text[i+1]), i+1
		case quoted && c < ' ':
			repaired = fmt.Appendf(repaired, `\u%04x`, c)
		case !quoted && (c == '}' || c == ']'):
			repaired = append(bytes.TrimSuffix(bytes.TrimRight(repaired, " \t\r\n"), []byte(",")), c)
		default:
			repaired, quoted = append(repaired, c), quoted != (c == '"')
		}
	}
	if !json.Valid(repaired) {
		return ""
	}
	return string(repaired)
}

// decodeExactly keeps numbers as they were written. It reports false if text is no JSON, even after repair.
func decodeExactly(text string) (v any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(repairSyntax(text)))
	decoder.UseNumber()
	return v, decoder.Decode(&v) == nil
}

// repairTypes returns JSON text in which the values have the types that the schema
// declares, where they were only quoted or left unquoted: "4" for 4, "[1]" for [1], 4 for "4".
func repairTypes(text string, schemaText json.RawMessage) string {
	v, ok := decodeExactly(text)
	if !ok {
		return text
	}
	wanted, changed := parseSchema(schemaText), false
	if whole, ok := wanted.around(v); ok {
		v, changed = whole, true
	}
	if v = wanted.retype(v, &changed); !changed {
		return text
	}
	return string(encode(v))
}

// around returns the object that v must belong in, if that has only one key and the model left it out.
func (s schema) around(v any) (_ map[string]any, ok bool) {
	if _, quoted := s.meant(v); v == nil || len(s.Properties) != 1 || s.admits(v) || quoted {
		return nil, false
	}
	for key, property := range s.Properties {
		if _, quoted := property.meant(v); quoted || property.admits(v) {
			return map[string]any{key: v}, true
		}
	}
	return nil, false
}

func (s schema) retype(v any, changed *bool) any {
	if meant, ok := s.meant(v); ok {
		v, *changed = meant, true
	}
	switch v := v.(type) {
	case []any:
		if list := s.option("array"); list.Items != nil {
			for i := range v {
				v[i] = list.Items.retype(v[i], changed)
			}
		}
	case map[string]any:
		object := s.option("object")
		others := parseSchema(object.AdditionalProperties)
		for key, member := range v {
			property, declared := object.Properties[key]
			if !declared {
				property = others
			}
			v[key] = property.retype(member, changed)
		}
	}
	return v
}

// meant returns what v must stand for, if the schema rules v itself out.
func (s schema) meant(v any) (_ any, ok bool) {
	if s.admits(v) {
		return nil, false
	}
	switch v := v.(type) {
	case json.Number:
		return v.String(), s.admits("") && !s.admits(json.Number("0")) // else it is a fraction where an integer is wanted
	case string:
		if word := strings.ToLower(strings.TrimSpace(v)); word == "true" || word == "false" {
			v = word
		}
		inner, ok := decodeExactly(v)
		return inner, ok && s.admits(inner)
	}
	return nil, false
}

// admits reports whether v has one of the schema's types. A schema that names none admits all.
func (s schema) admits(v any) bool {
	if options := s.options(); s.Type == nil && options != nil {
		for _, option := range options {
			if option.admits(v) {
				return true
			}
		}
		return false
	}
	kind := "null"
	switch v := v.(type) {
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	case []any:
		kind = "array"
	case map[string]any:
		kind = "object"
	case json.Number:
		_, fraction, _ := strings.Cut(v.String(), ".")
		if kind = "number"; strings.Trim(fraction, "0") == "" && s.allows("integer") {
			return true
		}
	}
	return s.Type == nil || s.allows(kind)
}

func (s schema) options() []schema { return append(s.AnyOf[:len(s.AnyOf):len(s.AnyOf)], s.OneOf...) }

// option returns the schema for values of a kind: s, or its only option of that kind.
func (s schema) option(kind string) schema {
	found, n := s, 0
	for _, option := range s.options() {
		if option.allows(kind) {
			found, n = option, n+1
		}
	}
	if n != 1 {
		return s
	}
	return found
}

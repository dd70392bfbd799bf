package value

import (
	"encoding/json"
	"slices"
	"strings"
)

var schemaTypes = [...]string{
	String: "string", Int: "integer", Number: "number", Bool: "boolean", List: "array", Map: "object",
	Object: "object", Messages: "array", Documents: "array", Memories: "array",
}

// Schema returns the JSON Schema of t. Properties keep the order of the
// fields, because a model writes them in that order.
func (t Type) Schema() json.RawMessage { return json.RawMessage(Field{Type: t}.schema()) }

func (f Field) schema() string {
	var members []string
	add := func(key, encoded string) { members = append(members, JSON(key)+":"+encoded) }

	t := f.Type
	switch {
	case t.Kind == Any:
	case t.Nullable:
		add("type", JSON([]string{schemaTypes[t.Kind], "null"}))
	default:
		add("type", JSON(schemaTypes[t.Kind]))
	}
	if f.Description != "" {
		add("description", JSON(f.Description))
	}
	if enum := slices.Clone(t.Enum); len(enum) > 0 {
		if t.Nullable {
			enum = append(enum, nil)
		}
		add("enum", JSON(enum))
	}
	if element, ok := t.Element(); ok {
		add("items", string(element.Schema()))
	}
	if t.Kind == Map {
		add("additionalProperties", string(t.Elem.Schema()))
	}
	if t.Kind == Object {
		properties, required := make([]string, len(t.Fields)), []string{}
		for i, f := range t.Fields {
			properties[i] = JSON(f.Name) + ":" + f.schema()
			if f.Required {
				required = append(required, f.Name)
			}
		}
		add("properties", "{"+strings.Join(properties, ",")+"}")
		add("required", JSON(required))
		add("additionalProperties", "false")
	}
	return "{" + strings.Join(members, ",") + "}"
}

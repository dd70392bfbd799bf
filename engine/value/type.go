// Package value defines what a flow's state can hold.
//
// A value is nil, a bool, an int, a float64, a string, a []any or a
// map[string]any of those, or a []Message, []Document or []Memory. Values are
// shared, so nothing may change one after it is made.
//
// [Type.Coerce] checks any Go data and makes a value of it, [ParseJSON] reads
// one, and [Text] and [JSON] write one out.
package value

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Kind is the outermost shape of a Type.
type Kind uint8

// The kinds of the flow language.
const (
	Any Kind = iota
	String
	Int
	Number
	Bool
	List
	Map
	Object
	Messages
	Documents
	Memories
)

var kindNames = [...]string{
	Any: "any", String: "string", Int: "int", Number: "number", Bool: "bool", List: "list", Map: "map",
	Object: "object", Messages: "messages", Documents: "documents", Memories: "memories",
}

// String returns the kind's name in the flow language.
func (k Kind) String() string { return kindNames[k] }

// A Type is a set of values. The zero Type is any.
type Type struct {
	Kind     Kind
	Elem     *Type   // of a List or Map
	Fields   []Field // of an Object
	Enum     []any   // if not empty, the only scalars allowed
	Nullable bool

	// Date makes a String a real day, held as YYYY-MM-DD. A field that is neither
	// nullable nor required is empty until it is given one.
	Date bool
	// File makes an Object the name of a stored file. See [FileType].
	File bool
}

// A Field is a named part of an object or of the state.
type Field struct {
	Name        string
	Type        Type
	Description string
	Default     any // nil means the type's empty value
	Required    bool
	Formerly    []string // of an object's field: the names under which stored objects may have it
}

// ListOf returns list<elem>.
func ListOf(elem Type) Type { return Type{Kind: List, Elem: &elem} }

// MapOf returns map<elem>.
func MapOf(elem Type) Type { return Type{Kind: Map, Elem: &elem} }

// String returns the type as a flow writes it.
func (t Type) String() string {
	if t.Elem != nil {
		return t.Kind.String() + "<" + t.Elem.String() + ">"
	}
	if t.Date {
		return "date"
	}
	if t.File {
		return "file"
	}
	return t.Kind.String()
}

// Field returns the named field of an object.
func (t Type) Field(name string) (Field, bool) {
	i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return Field{}, false
	}
	return t.Fields[i], true
}

// Start returns what the field holds before anything is written.
func (f Field) Start() any {
	if f.Default != nil {
		return f.Default
	}
	return f.Type.start()
}

func (t Type) start() any {
	if t.Nullable {
		return nil
	}
	if len(t.Enum) > 0 {
		return t.Enum[0]
	}
	switch t.Kind {
	case String:
		return ""
	case Int:
		return 0
	case Number:
		return 0.0
	case Bool:
		return false
	case List:
		return []any{}
	case Map, Object:
		object := make(map[string]any, len(t.Fields))
		for _, f := range t.Fields {
			object[f.Name] = f.Start()
		}
		return object
	case Messages:
		return []Message{}
	case Documents:
		return []Document{}
	case Memories:
		return []Memory{}
	default:
		return nil
	}
}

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
	if t.Date { // many servers ignore the format, so the description says it too
		add("format", `"date"`)
		f.Description = strings.TrimSpace(f.Description + " (YYYY-MM-DD)")
	}
	if t.File {
		add("title", `"file"`)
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

// Package schema builds JSON Schemas from tables of options. They are of draft
// 7, which editors support best, and accept all that the compiler does.
package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

// A Schema is a JSON Schema's keywords.
type Schema map[string]any

// Declarations names the definition that a document must have if an option is of that kind.
const Declarations = "declarations"

// Document returns root, with the definitions that it refers to, as indented JSON.
func Document(title string, root Schema, definitions map[string]Schema) []byte {
	root = root.With(Schema{"$schema": "http://json-schema.org/draft-07/schema#", "title": title})
	if len(definitions) > 0 {
		root["definitions"] = definitions
	}
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(value.JSON(root)), "", "  ") // value.JSON writes only valid JSON
	return append(text.Bytes(), '\n')
}

// Ref refers to a definition. Draft 7 ignores what stands beside a bare $ref.
func Ref(name string) Schema {
	return Schema{"allOf": []Schema{{"$ref": "#/definitions/" + name}}}
}

// With returns s with more keywords.
func (s Schema) With(more Schema) Schema {
	merged := Schema{}
	maps.Copy(merged, s)
	maps.Copy(merged, more)
	return merged
}

// Or lets s be of the other's types too. Most keywords bind only their own
// type, so two schemas can share one, for which editors give better messages.
func (s Schema) Or(other Schema) Schema {
	ours, _ := s["type"].([]string)
	theirs, _ := other["type"].([]string)
	switch {
	case len(s) == 0:
		return s
	case ours == nil || theirs == nil:
		return Schema{"anyOf": []Schema{s, other}}
	default:
		return s.With(other).With(Types(slices.Concat(ours, theirs)...))
	}
}

// Types allows values of the named JSON types.
func Types(names ...string) Schema { return Schema{"type": names} }

// Word is a scalar that is taken as it was written.
func Word() Schema { return Types("string", "number", "boolean") }

// Named is a mapping whose keys are the user's own names.
func Named(each Schema) Schema {
	return Types("object").With(Schema{"additionalProperties": each, "patternProperties": Schema{"^x-": Schema{}}})
}

// Object is a mapping of options. special replaces the forms of some, by name.
func Object(options []nodes.Option, special map[string]Schema) Schema {
	properties, required := Schema{}, []string{}
	for _, option := range options {
		form, isSpecial := special[option.Name]
		if !isSpecial {
			form = formOf(option)
		}
		if option.Required {
			required = append(required, option.Name)
		} else {
			form = form.Or(Types("null")) // a key with no value is absent
		}
		form = form.With(Schema{"description": option.Description})
		if option.Default != nil {
			form["default"] = option.Default
		}
		properties[option.Name] = form
	}
	object := Named(nil).With(Schema{"properties": properties, "additionalProperties": false})
	if len(required) > 0 {
		object["required"] = required
	}
	return object
}

func listOf(item Schema) Schema { return Types("array").With(Schema{"items": item}) }

func formOf(option nodes.Option) Schema {
	switch option.Kind {
	case nodes.Setting, nodes.Constant:
		return valueOf(option)
	case nodes.Duration:
		return Word().With(Schema{"pattern": `^[0-9.+][0-9.a-zµμ]*$|\$\{`})
	case nodes.Updates, nodes.Overwrites:
		return Types("object")
	case nodes.Arguments:
		return Types("object").Or(template())
	case nodes.Copies:
		return Named(Word())
	case nodes.Declarations:
		return Ref(Declarations)
	case nodes.Group:
		return groupOf(option)
	}
	if option.Many {
		return Word().Or(listOf(Word()))
	}
	return Word()
}

func groupOf(option nodes.Option) Schema {
	group := Object(option.Options, nil)
	if option.Type.Kind != value.Any {
		group = group.Or(ofType(option.Type, false))
	}
	if option.Many {
		return listOf(group)
	}
	return group
}

func valueOf(option nodes.Option) Schema {
	templated := option.Kind == nodes.Setting
	form := ofType(option.Type, templated)
	if option.Type.Kind == value.List {
		form = Schema{"anyOf": []Schema{ofType(*option.Type.Elem, templated), form}}
	}
	if option.Min != nil {
		form["minimum"] = *option.Min
	}
	if option.Max != nil {
		form["maximum"] = *option.Max
	}
	return form
}

func template() Schema { return Types("string").With(Schema{"pattern": `\$\{`}) }

// ofType allows a template at every level if templated; else any scalar is text.
func ofType(t value.Type, templated bool) (form Schema) {
	switch {
	case len(t.Enum) > 0:
		form = Schema{"enum": t.Enum}
	case t.Kind == value.String && templated:
		return Types("string")
	case t.Kind == value.String:
		return Word()
	case t.Kind == value.Int:
		form = Types("integer")
	case t.Kind == value.Number:
		form = Types("number")
	case t.Kind == value.Bool:
		form = Types("boolean")
	case t.Kind == value.List:
		form = listOf(ofType(*t.Elem, templated))
	case t.Kind == value.Map:
		form = Types("object").With(Schema{"additionalProperties": ofType(*t.Elem, templated)})
	default:
		return Schema{}
	}
	if templated {
		return form.Or(template())
	}
	return form
}

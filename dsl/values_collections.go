package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

func (v valueCompiler) list(n *syntax.Node, types []value.Type) nodes.Template {
	var elementTypes []value.Type
	for _, t := range types {
		elementTypes = append(elementTypes, writableElements(t)...)
	}
	if elementTypes == nil {
		v.c.Errorf(n.Pos, "type-mismatch", "%s: expected %s, got a list", v.what, types[0])
		return nil
	}
	list := listTemplate(lists.Map(n.Items, func(item *syntax.Node) nodes.Template { return v.compile(item, elementTypes...) }))
	return fold(list, list)
}

// writableElements returns the ways of writing one element of t.
func writableElements(t value.Type) []value.Type {
	element, isList := t.Element()
	switch {
	case t.Kind == value.Any:
		return []value.Type{anyType}
	case t.Kind == value.Messages:
		return messageForms(element)
	case isList:
		return []value.Type{element}
	default:
		return nil
	}
}

// messageForms are what add_messages takes: text, a removal or a message.
func messageForms(message value.Type) []value.Type {
	message.Fields = slices.Clone(message.Fields)
	role := slices.IndexFunc(message.Fields, func(f value.Field) bool { return f.Name == "role" })
	message.Fields[role].Type.Enum = []any{value.RoleUser, value.RoleAssistant, value.RoleSystem, value.RoleTool, "human", "ai"}
	removal := value.Type{Kind: value.Object, Fields: []value.Field{{Name: "remove"}, {Name: "remove_all", Type: boolType}}}
	return []value.Type{stringType, removal, message}
}

func (v valueCompiler) mapping(n *syntax.Node, types []value.Type) nodes.Template {
	t, ok := mappingType(n, types)
	if !ok {
		v.c.Errorf(n.Pos, "type-mismatch", "%s: expected %s, got a mapping", v.what, types[0])
		return nil
	}
	m := mapTemplate{pos: n.Pos}
	for _, pair := range n.Pairs {
		m.keys, m.values = append(m.keys, v.key(pair.Key, t)), append(m.values, v.entry(t, pair))
	}
	for _, f := range t.Fields {
		if f.Required && n.Get(f.Name) == nil && !hasUnknownKey(n, t) {
			v.c.Errorf(n.Pos, "missing-key", "%s needs `%s`", v.what, f.Name)
			return nil
		}
	}
	return fold(m, slices.Concat(m.keys, m.values))
}

// key compiles a key of t. An object's are the names of its fields, and a map's are templates.
func (v valueCompiler) key(n *syntax.Node, t value.Type) nodes.Template {
	if t.Kind == value.Object || !strings.Contains(n.Text, "${") {
		return constant{n.Text}
	}
	return v.text(n, false)
}

func hasUnknownKey(n *syntax.Node, t value.Type) bool {
	return slices.ContainsFunc(n.Pairs, func(pair syntax.Pair) bool { _, ok := t.Field(pair.Key.Text); return !ok })
}

// mappingType picks, of the types that a mapping can be, the first that has
// its first key, or else the last.
func mappingType(n *syntax.Node, types []value.Type) (chosen value.Type, ok bool) {
	for _, t := range types {
		if t.Kind != value.Map && t.Kind != value.Object && t.Kind != value.Any {
			continue
		}
		if chosen, ok = t, true; len(n.Pairs) > 0 {
			if _, has := t.Field(n.Pairs[0].Key.Text); has {
				break
			}
		}
	}
	return chosen, ok
}

func (v valueCompiler) entry(t value.Type, pair syntax.Pair) nodes.Template {
	key := pair.Key.Text
	entryType := anyType
	switch t.Kind {
	case value.Map:
		entryType = *t.Elem
	case value.Object:
		f, ok := t.Field(key)
		if !ok {
			v.c.Errorf(pair.Key.Pos, "unknown-field", "%s has no field %q%s", v.what, key, v.c.hint(key, func() []string { return fieldNames(t.Fields) }, "its fields are"))
			return nil
		}
		entryType = f.Type
	}
	if inner, quoted := strings.CutSuffix(v.what, "`"); quoted {
		v.what = fmt.Sprintf("%s.%s`", inner, key)
	} else {
		v.what += "." + key
	}
	return v.compile(pair.Value, entryType)
}

func fieldNames(fields []value.Field) []string {
	return lists.Map(fields, func(f value.Field) string { return f.Name })
}

package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// maxMembers bounds the fields of an object and the values of an enum.
const maxMembers = 2000

var (
	anyType    = value.Type{}
	stringType = value.Type{Kind: value.String}
	intType    = value.Type{Kind: value.Int}
	boolType   = value.Type{Kind: value.Bool}
)

// declareMembers reads an option that holds typed fields; see fieldCompiler for areParameters.
func declareMembers(s *section, option string, areParameters bool) []value.Field {
	var fields []value.Field
	for _, pair := range s.c.entries(s.value(option), "`"+option+"`") {
		if len(fields) == maxMembers {
			s.c.Errorf(pair.Key.Pos, "limit", "`%s` may hold %d fields at most", option, maxMembers)
			break
		}
		field, d := s.c.declare(pair, grammar.Member, areParameters)
		if d.section != nil {
			field.Formerly = d.formerMembers(option, s.value(option), fields)
		}
		fields = append(fields, field)
	}
	return fields
}

// A fieldCompiler reads the declaration of a typed field.
type fieldCompiler struct {
	*section
	// isParameter makes it and its members required unless they say otherwise. State
	// fields are the other way round, but a missing argument is a mistake.
	isParameter bool
}

// declare reads a typed field. After an error the field may hold anything, so that its
// uses raise no further errors. The section is nil if there is no mapping.
func (c *compiler) declare(pair syntax.Pair, options []nodes.Option, isParameter bool) (value.Field, fieldCompiler) {
	d := fieldCompiler{c.section("field "+pair.Key.Text, spelledOut(pair, "type"), pair.Key.Pos, options, c.constants), isParameter}
	if d.section == nil {
		return value.Field{Name: pair.Key.Text}, d
	}
	d.offerTypes()
	typeName, _ := d.verbatim("type").(string)
	f, ok := d.parseType(typeName)
	if !ok {
		d.uncertain = true
		return value.Field{Name: pair.Key.Text}, d
	}
	f.Name = pair.Key.Text
	if d.Has("description") {
		f.Description, _ = d.Constant("description").(string)
	}
	if d.Has("nullable") {
		f.Type.Nullable, _ = d.Constant("nullable").(bool)
	}
	d.declareObject(innermost(&f.Type))
	d.declareEnum(innermost(&f.Type))
	n := d.node.Get("default")
	if n != nil {
		values := d.values("default")
		f.Default = c.evalNow(values.checked(values.compile(n, f.Type), n.Pos, f.Type.Coerce), n)
	} else if _, err := f.Type.Coerce(f.Default); err != nil {
		f.Default = nil // that of a named type, which an enum here leaves out
	}
	if d.node.Get("required") != nil {
		f.Required, _ = d.Constant("required").(bool)
	} else if isParameter {
		f.Required = !f.Type.Nullable && n == nil && f.Default == nil
	}
	return f, d
}

// innermost returns what t holds beneath all its lists and maps.
func innermost(t *value.Type) *value.Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

// maxNesting bounds the lists and maps in a type's name, and the named types inside one another.
const maxNesting = 32

// parseType returns a field of the type. One of a named type has that type's options.
func (d fieldCompiler) parseType(name string) (value.Field, bool) {
	name = strings.TrimSpace(name)
	if strings.Count(name, "<") > maxNesting {
		d.Errorf("type", "limit", "a type may be nested %d deep at most", maxNesting)
		return value.Field{}, false
	}
	for _, wrap := range []func(value.Type) value.Type{value.ListOf, value.MapOf} {
		if inner, ok := strings.CutPrefix(name, wrap(anyType).Kind.String()+"<"); ok && strings.HasSuffix(inner, ">") {
			element, ok := d.parseType(strings.TrimSuffix(inner, ">"))
			return value.Field{Type: wrap(element.Type), Description: element.Description}, ok
		}
	}
	if i := slices.IndexFunc(grammar.SimpleTypes, func(t value.Type) bool { return t.String() == name }); i >= 0 {
		return value.Field{Type: grammar.SimpleTypes[i]}, true
	}
	if d.c.types.named[name] != nil || d.c.unreadable["types"] {
		return d.namedType(name)
	}
	names := slices.Concat([]string{"list<T>", "map<T>"}, lists.Map(grammar.SimpleTypes, value.Type.String), sortedKeys(d.c.types.named))
	if ours, ok := grammar.ForeignTypes[strings.ToLower(name)]; ok {
		d.Errorf("type", "unknown-type", "there is no type %q%s", name, diag.DidYouMean(name, ours, true))
	} else if outer, inner, ok := strings.Cut(name, "["); ok {
		ours = strings.Replace("list<"+cmp.Or(strings.Trim(inner, "]"), outer)+">", "<str>", "<string>", 1)
		d.Errorf("type", "unknown-type", "there is no type %q; a list is written %s", name, diag.Replace(name, ours, false))
	} else if d.node.Get("type").IsScalar() && d.Has("type") {
		d.Errorf("type", "unknown-type", "there is no type %q%s", name, diag.Spelling(name, names, "the types are"))
	}
	return value.Field{}, false
}

func (d fieldCompiler) declareObject(t *value.Type) {
	switch isObject := t.Kind == value.Object && t.Fields == nil; {
	case t.File && d.Has("fields"):
		d.Errorf("fields", "unused-option", "a file has its fields already: name, media_type, size and id")
	case t.Fields != nil && d.Has("fields"):
		d.Errorf("fields", "unused-option", "this type has its fields already, under `types`")
	case isObject && !d.Has("fields"):
		d.Errorf("type", "missing-key", "an object needs `fields`; for keys that are not known in advance, use map<any>")
		*t, d.uncertain = anyType, true
	case isObject && !d.c.expect(d.value("fields"), syntax.Map, "`fields`"):
		*t, d.uncertain = anyType, true
	case isObject:
		t.Fields = append([]value.Field{}, declareMembers(d.section, "fields", d.isParameter)...)
	case d.Has("fields"):
		d.Errorf("fields", "unused-option", "`fields` belongs to an object, a list<object> or a map<object>, not to %s", t)
	}
}

func (d fieldCompiler) declareEnum(t *value.Type) {
	n := d.value("enum")
	if !d.c.expect(n, syntax.List, "`enum`") {
		return
	}
	if !slices.Contains([]value.Kind{value.String, value.Int, value.Number}, t.Kind) {
		d.Errorf("enum", "type-mismatch", "`enum` belongs to a string, an int or a number, not to %s", t)
		return
	}
	if len(n.Items) == 0 {
		d.Errorf("enum", "invalid-value", "`enum` needs at least one value")
	}
	if len(n.Items) > maxMembers {
		d.Errorf("enum", "limit", "`enum` may hold %d values at most", maxMembers)
		return
	}
	values, plain := d.fixedValues("enum"), value.Type{Kind: t.Kind, Date: t.Date, Enum: t.Enum} // it may narrow a named type's
	t.Enum = nil
	for _, item := range n.Items {
		v := d.c.evalNow(values.checked(values.compile(item, plain), item.Pos, plain.Coerce), item)
		if slices.Contains(t.Enum, v) {
			d.c.Errorf(item.Pos, "invalid-value", "`enum` lists %v twice", v)
		} else if v != nil {
			t.Enum = append(t.Enum, v)
		}
	}
}

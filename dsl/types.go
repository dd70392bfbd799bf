package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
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

var (
	// foreignTypeNames are what other languages call our types.
	foreignTypeNames = map[string]string{
		"str": "string", "text": "string", "integer": "int", "float": "number", "double": "number", "boolean": "bool",
		"list": "list<any>", "array": "list<any>", "map": "map<any>", "dict": "map<any>", "json": "any",
	}
)

func (s *section) Declarations(option string) []value.Field {
	var fields []value.Field
	for _, pair := range s.c.entries(s.value(option), "`"+option+"`") {
		if len(fields) == maxMembers {
			s.c.Errorf(pair.Key.Pos, "limit", "`%s` may hold %d fields at most", option, maxMembers)
			break
		}
		field, _ := s.c.declare(pair, grammar.Member)
		fields = append(fields, field)
	}
	return fields
}

// declare reads a typed field. One that is faulty may hold anything, so that
// its uses raise no further errors.
func (c *compiler) declare(pair syntax.Pair, options []nodes.Option) (value.Field, *section) {
	f := value.Field{Name: pair.Key.Text}
	s := c.section("field "+f.Name, spelledOut(pair, "type"), pair.Key.Pos, options, c.constants)
	if s == nil {
		return f, nil
	}
	typeName, _ := s.verbatim("type").(string)
	t, ok := s.parseType(typeName)
	if !ok {
		s.doubtful = true
		return f, s
	}
	f.Description, _ = s.Constant("description").(string)
	f.Required, _ = s.Constant("required").(bool)
	t.Nullable, _ = s.Constant("nullable").(bool)
	innermost := &t
	for innermost.Elem != nil {
		innermost = innermost.Elem
	}
	s.declareObject(innermost)
	s.declareEnum(innermost)
	f.Type = t
	if n := s.node.Get("default"); n != nil {
		values := s.values("default")
		f.Default = c.evalNow(values.checked(values.compile(n, t), n.Pos, t.Coerce), n)
	}
	return f, s
}

func (s *section) parseType(name string) (value.Type, bool) {
	const maxNesting = 32
	name = strings.TrimSpace(name)
	if strings.Count(name, "<") > maxNesting {
		s.Errorf("type", "limit", "a type may be nested %d deep at most", maxNesting)
		return anyType, false
	}
	for _, wrap := range []func(value.Type) value.Type{value.ListOf, value.MapOf} {
		if inner, ok := strings.CutPrefix(name, wrap(anyType).Kind.String()+"<"); ok && strings.HasSuffix(inner, ">") {
			element, ok := s.parseType(strings.TrimSuffix(inner, ">"))
			return wrap(element), ok
		}
	}
	names := []string{"list<T>", "map<T>"}
	for _, kind := range grammar.SimpleKinds {
		if kind.String() == name {
			return value.Type{Kind: kind}, true
		}
		names = append(names, kind.String())
	}
	if ours, ok := foreignTypeNames[strings.ToLower(name)]; ok {
		s.Errorf("type", "unknown-type", "there is no type %q; did you mean %q?", name, ours)
	} else if outer, inner, ok := strings.Cut(name, "["); ok {
		ours = "list<" + cmp.Or(strings.Trim(inner, "]"), outer) + ">"
		s.Errorf("type", "unknown-type", "there is no type %q; a list is written %s", name, strings.Replace(ours, "<str>", "<string>", 1))
	} else if s.node.Get("type").IsScalar() && s.Has("type") {
		s.Errorf("type", "unknown-type", "there is no type %q%s", name, spell.HintOrList(name, names, "the types are"))
	}
	return anyType, false
}

func (s *section) declareObject(t *value.Type) {
	switch isObject := t.Kind == value.Object; {
	case isObject && !s.Has("fields"):
		s.Errorf("type", "missing-key", "an object needs `fields`; for keys that are not known in advance, use map<any>")
		*t, s.doubtful = anyType, true
	case isObject && s.value("fields").Kind != syntax.Map:
		s.c.expect(s.value("fields"), syntax.Map, "`fields`")
		*t, s.doubtful = anyType, true
	case isObject:
		t.Fields = s.Declarations("fields")
	case s.Has("fields"):
		s.Errorf("fields", "unused-option", "`fields` belongs to an object, a list<object> or a map<object>, not to %s", t)
	}
}

func (s *section) declareEnum(t *value.Type) {
	n := s.value("enum")
	if !s.c.expect(n, syntax.List, "`enum`") {
		return
	}
	if !slices.Contains([]value.Kind{value.String, value.Int, value.Number}, t.Kind) {
		s.Errorf("enum", "type-mismatch", "`enum` belongs to a string, an int or a number, not to %s", t)
		return
	}
	if len(n.Items) == 0 {
		s.Errorf("enum", "invalid-value", "`enum` needs at least one value")
	}
	if len(n.Items) > maxMembers {
		s.Errorf("enum", "limit", "`enum` may hold %d values at most", maxMembers)
		return
	}
	values, plain := s.fixedValues("enum"), value.Type{Kind: t.Kind}
	for _, item := range n.Items {
		v := s.c.evalNow(values.checked(values.compile(item, plain), item.Pos, plain.Coerce), item)
		if slices.Contains(t.Enum, v) {
			s.c.Errorf(item.Pos, "invalid-value", "`enum` lists %v twice", v)
		} else if v != nil {
			t.Enum = append(t.Enum, v)
		}
	}
}

package dsl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// reducerKinds says which types each reducer suits.
var reducerKinds = map[engine.Reducer][]value.Kind{
	engine.AddMessages: {value.Messages},
	engine.Append:      {value.List, value.Documents, value.Memories},
	engine.Union:       {value.List, value.Documents, value.Memories},
	engine.Add:         {value.Int, value.Number, value.String},
	engine.Merge:       {value.Map, value.Object},
}

func (c *compiler) declareState(n *syntax.Node) {
	c.fields = map[string]int{}
	var conversations []string
	for _, pair := range c.entries(n, "`state`") {
		errorsBefore := len(c.List)
		declared, d := c.declare(pair, grammar.Field)
		f := engine.Field{Field: declared, Reducer: engine.Replace}
		if f.Type.Kind == value.Messages {
			f.Reducer = engine.AddMessages
			conversations = append(conversations, f.Name)
		}
		if d.section != nil {
			d.declareReducer(&f)
			d.declareLifetime(&f)
		}
		faulty := d.section == nil || c.List[errorsBefore:].HasErrors() || hasInvalid(pair.Value)
		c.fields[f.Name] = len(c.graph.Fields)
		c.graph.Fields = append(c.graph.Fields, f)
		c.outline.Fields = append(c.outline.Fields, check.Field{Pos: pair.Key.Pos, Faulty: faulty})
	}
	if slices.Contains(conversations, "messages") {
		c.graph.Conversation = "messages"
	} else if len(conversations) == 1 {
		c.graph.Conversation = conversations[0]
	}
}

func (d fieldCompiler) declareReducer(f *engine.Field) {
	if custom := d.group("reducer"); custom != nil {
		f.Reducer = engine.Custom
		scope := d.c.constants.With("old", f.Type).With("new", f.Type)
		combine, vars := expression{custom.in(scope).expression("expr", f.Type), custom.pos("expr")}, d.c.vars
		if combine.Expr != nil {
			d.c.fixVars(combine.Reads())
		}
		f.Combine = func(old, written any, now time.Time) (any, error) {
			return combine.Eval(fixedEnv{map[string]any{"old": old, "new": written, "vars": vars}, now})
		}
		return
	}
	name, ok := d.Constant("reducer").(string)
	if !ok {
		return
	}
	kinds, limited := reducerKinds[engine.Reducer(name)]
	switch {
	case d.uncertain:
	case limited && !slices.Contains(kinds, f.Type.Kind):
		d.Errorf("reducer", "type-mismatch", "the reducer %s is for %s, and %s is %s", name, anyOf(kinds), f.Name, f.Type)
	case name == string(engine.Add) && len(f.Type.Enum) > 0:
		d.Errorf("reducer", "type-mismatch", "the reducer add would take %s outside its enum", f.Name)
	default:
		f.Reducer = engine.Reducer(name)
	}
}

func (d fieldCompiler) declareLifetime(f *engine.Field) {
	f.PerRun = d.Constant("scope") == "run"
	f.KeepLast, _ = d.static("keep_last").(int)
	if _, isList := f.Type.Element(); f.KeepLast > 0 && !isList && !d.uncertain {
		d.Errorf("keep_last", "type-mismatch", "`keep_last` is for lists and messages, and %s is %s", f.Name, f.Type)
	}
}

// anyOf returns "a, b or c".
func anyOf(kinds []value.Kind) string {
	names := lists.Map(kinds, value.Kind.String)
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// maxMembers bounds the fields of an object and the values of an enum.
const maxMembers = 2000

var (
	anyType    = value.Type{}
	stringType = value.Type{Kind: value.String}
	intType    = value.Type{Kind: value.Int}
	boolType   = value.Type{Kind: value.Bool}
)

// foreignTypeNames are what other languages call our types.
var foreignTypeNames = map[string]string{
	"str": "string", "text": "string", "integer": "int", "float": "number", "double": "number", "boolean": "bool",
	"list": "list<any>", "array": "list<any>", "map": "map<any>", "dict": "map<any>", "json": "any",
}

// declareMembers reads an option that holds typed fields.
func declareMembers(s *section, option string) []value.Field {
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

// A fieldCompiler reads the declaration of a typed field.
type fieldCompiler struct{ *section }

// declare reads a typed field. After an error the field may hold anything, so that its
// uses raise no further errors. The section is nil if there is no mapping.
func (c *compiler) declare(pair syntax.Pair, options []nodes.Option) (value.Field, fieldCompiler) {
	f := value.Field{Name: pair.Key.Text}
	d := fieldCompiler{c.section("field "+f.Name, spelledOut(pair, "type"), pair.Key.Pos, options, c.constants)}
	if d.section == nil {
		return f, d
	}
	typeName, _ := d.verbatim("type").(string)
	t, ok := d.parseType(typeName)
	if !ok {
		d.uncertain = true
		return f, d
	}
	f.Description, _ = d.Constant("description").(string)
	f.Required, _ = d.Constant("required").(bool)
	t.Nullable, _ = d.Constant("nullable").(bool)
	d.declareObject(innermost(&t))
	d.declareEnum(innermost(&t))
	f.Type = t
	if n := d.node.Get("default"); n != nil {
		values := d.values("default")
		f.Default = c.evalNow(values.checked(values.compile(n, t), n.Pos, t.Coerce), n)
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

func (d fieldCompiler) parseType(name string) (value.Type, bool) {
	const maxNesting = 32
	name = strings.TrimSpace(name)
	if strings.Count(name, "<") > maxNesting {
		d.Errorf("type", "limit", "a type may be nested %d deep at most", maxNesting)
		return anyType, false
	}
	for _, wrap := range []func(value.Type) value.Type{value.ListOf, value.MapOf} {
		if inner, ok := strings.CutPrefix(name, wrap(anyType).Kind.String()+"<"); ok && strings.HasSuffix(inner, ">") {
			element, ok := d.parseType(strings.TrimSuffix(inner, ">"))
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
		d.Errorf("type", "unknown-type", "there is no type %q; did you mean %q?", name, ours)
	} else if outer, inner, ok := strings.Cut(name, "["); ok {
		ours = "list<" + cmp.Or(strings.Trim(inner, "]"), outer) + ">"
		d.Errorf("type", "unknown-type", "there is no type %q; a list is written %s", name, strings.Replace(ours, "<str>", "<string>", 1))
	} else if d.node.Get("type").IsScalar() && d.Has("type") {
		d.Errorf("type", "unknown-type", "there is no type %q%s", name, spell.HintOrList(name, names, "the types are"))
	}
	return anyType, false
}

func (d fieldCompiler) declareObject(t *value.Type) {
	switch isObject := t.Kind == value.Object; {
	case isObject && !d.Has("fields"):
		d.Errorf("type", "missing-key", "an object needs `fields`; for keys that are not known in advance, use map<any>")
		*t, d.uncertain = anyType, true
	case isObject && !d.c.expect(d.value("fields"), syntax.Map, "`fields`"):
		*t, d.uncertain = anyType, true
	case isObject:
		t.Fields = declareMembers(d.section, "fields")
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
	values, plain := d.fixedValues("enum"), value.Type{Kind: t.Kind}
	for _, item := range n.Items {
		v := d.c.evalNow(values.checked(values.compile(item, plain), item.Pos, plain.Coerce), item)
		if slices.Contains(t.Enum, v) {
			d.c.Errorf(item.Pos, "invalid-value", "`enum` lists %v twice", v)
		} else if v != nil {
			t.Enum = append(t.Enum, v)
		}
	}
}

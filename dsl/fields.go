package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/check"
	"github.com/graphrun/graphrun/internal/exprs"
	"github.com/graphrun/graphrun/internal/spell"
	"github.com/graphrun/graphrun/internal/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// findField returns the state field that n names, or reports that there is none.
func (c *compiler) findField(n *syntax.Node) *engine.Field {
	if i, ok := c.fields[n.Text]; ok {
		return &c.graph.Fields[i]
	}
	bare := strings.TrimPrefix(strings.Trim(n.Text, "${} "), "state.")
	c.Errorf(n.Pos, "unknown-field", "state has no field %q%s", n.Text, spell.Hint(bare, sortedKeys(c.fields)))
	return nil
}

func (s *section) Field(option string) nodes.Field {
	n := s.value(option)
	if n == nil || !s.c.isWord(n, "`"+option+"`") {
		return nodes.Field{}
	}
	return s.field(option, n)
}

func (s *section) Fields(option string) (fields []nodes.Field, isList bool) {
	n := s.value(option)
	if n != nil && n.Kind == syntax.List && len(n.Items) == 0 {
		s.Errorf(option, "invalid-value", "`%s` names no field", option)
	}
	for _, word := range s.c.words(n, "`"+option+"`") {
		f := s.field(option, word)
		if f.Name != "" && slices.ContainsFunc(fields, func(other nodes.Field) bool { return other.Name == f.Name }) {
			s.c.Errorf(word.Pos, "invalid-value", "`%s` lists %s twice", option, f.Name)
		}
		fields = append(fields, f)
	}
	return fields, n != nil && n.Kind == syntax.List
}

func (s *section) field(option string, n *syntax.Node) nodes.Field {
	o := s.option(option)
	if !s.Has(option) && !s.Has(o.SameAs) {
		if n.Text == "messages" && s.c.graph.Conversation != "" {
			n = literal(s.c.graph.Conversation, n.Pos)
		}
		if _, declared := s.c.fields[n.Text]; !declared {
			s.Errorf(option, "unknown-field", "this node uses the field %q unless `%s` names another, and state has no such field", n.Text, option)
			return nodes.Field{}
		}
	}
	f := s.c.findField(n)
	if f == nil {
		return nodes.Field{}
	}
	if len(o.Accepts) > 0 && !slices.Contains(o.Accepts, f.Type.Kind) {
		s.c.Errorf(n.Pos, "type-mismatch", "`%s` needs a field of type %s, and state.%s is %s", option, anyOf(o.Accepts), f.Name, f.Type)
		return nodes.Field{}
	}
	if o.Kind == nodes.ReadField || o.Kind == nodes.EditField {
		s.use(option, f.Name, check.Read, n.Pos)
	}
	switch o.Kind {
	case nodes.ResetField:
		s.use(option, f.Name, check.Overwrite, n.Pos)
	case nodes.WriteField, nodes.EditField:
		s.use(option, f.Name, check.Write, n.Pos)
		return s.target(f)
	}
	return nodes.Field{Field: f.Field}
}

// target returns a field as a node writes it.
func (s *section) target(f *engine.Field) nodes.Field {
	target := nodes.Field{Field: f.Field}
	if s.forEach && f.Type.Kind == value.List && accumulates(f) {
		target.Type, target.Element = *f.Type.Elem, true
	}
	return target
}

func accumulates(f *engine.Field) bool {
	return f.Reducer == engine.Append || f.Reducer == engine.Union
}

func (s *section) Conversation() nodes.Field {
	i, ok := s.c.fields[s.c.graph.Conversation]
	if !ok {
		return nodes.Field{}
	}
	s.use("", s.c.graph.Conversation, check.Write, s.at)
	return nodes.Field{Field: s.c.graph.Fields[i].Field}
}

// writableTypes returns what may be written through a field's reducer.
func writableTypes(f *engine.Field) []value.Type {
	t := f.Type
	if f.Reducer == engine.Replace || f.Reducer == engine.Custom {
		return []value.Type{t}
	}
	t.Nullable = false
	if f.Reducer == engine.Merge {
		t.Fields = slices.Clone(t.Fields)
		for i := range t.Fields {
			t.Fields[i].Required = false
		}
	}
	return append([]value.Type{t}, writableElements(t)...)
}

func (s *section) Assignments(option string) []nodes.Assignment {
	var assignments []nodes.Assignment
	for _, pair := range s.c.entries(s.value(option), "`"+option+"`") {
		values := valueCompiler{section: s, name: option, what: "state." + pair.Key.Text}
		f := s.c.findField(pair.Key)
		if f == nil {
			values.compile(pair.Value, anyType)
			continue
		}
		access, types, checkWrite := check.Write, writableTypes(f), f.CheckWrite
		if s.option(option).Kind == nodes.Overwrites {
			access, types = check.Overwrite, []value.Type{f.Type}
			checkWrite = func(v any) error { _, err := f.Type.Coerce(v); return err }
		}
		s.use(option, f.Name, access, pair.Key.Pos)
		template := values.compile(pair.Value, types...)
		if _, isConstant := template.(constant); isConstant {
			template = values.checked(template, pair.Value.Pos, func(v any) (any, error) { return v, checkWrite(v) })
		}
		assignments = append(assignments, nodes.Assignment{Field: f.Name, Value: template})
	}
	return assignments
}

func (s *section) Arguments(option string, fields []value.Field) nodes.Template {
	n := s.value(option)
	if n == nil {
		n = literal(map[string]any{}, s.at)
	}
	t := objectOf(fields...)
	if fields == nil {
		t = value.MapOf(anyType)
	}
	return s.values(option).checked(s.values(option).compile(n, t), n.Pos, value.MapOf(anyType).Coerce)
}

func (s *section) Copies(option string, from []value.Field) []nodes.Copy {
	var copies []nodes.Copy
	source := objectOf(from...)
	for _, pair := range s.c.entries(s.value(option), "`"+option+"`") {
		f, name := s.c.findField(pair.Key), pair.Value.Text
		if f == nil || !s.c.isWord(pair.Value, "a field's name") {
			continue
		}
		s.use(option, f.Name, check.Write, pair.Key.Pos)
		copies = append(copies, nodes.Copy{To: s.target(f), From: name})
		theirs, ok := source.Field(name)
		switch {
		case from == nil:
		case !ok:
			s.c.Errorf(pair.Value.Pos, "unknown-field", "that flow has no field %q%s", name, hintOrList(name, fieldNames(from), "its fields are"))
		case !assignable(theirs.Type, writableTypes(f)):
			s.c.Errorf(pair.Value.Pos, "type-mismatch", "that flow's %s is %s, which does not fit state.%s (%s)", name, theirs.Type, f.Name, f.Type)
		}
	}
	return copies
}

// assignable reports whether a value of type from can suit one of the types.
func assignable(from value.Type, types []value.Type) bool {
	e, _ := exprs.NewScope().With("v", from).Compile("v")
	return slices.ContainsFunc(types, func(t value.Type) bool {
		return !slices.ContainsFunc(e.Fits(t), func(p exprs.Problem) bool { return !p.Warning })
	})
}

package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// findField returns the state field that n names. It returns nil if there is
// none, which it reports, or if the field's own fault has been reported.
func (s *section) findField(n *syntax.Node) *engine.Field {
	c := s.c
	i, ok := c.fields[n.Text]
	if ok && !c.outline.Fields[i].Faulty {
		return &c.graph.Fields[i]
	}
	s.markFaulty()
	if !ok && !c.unreadable["state"] {
		c.Errorf(n.Pos, "unknown-field", "state has no field %q%s", n.Text, c.fieldHint(n.Text))
	}
	return nil
}

func (c *compiler) fieldHint(written string) string {
	bare := strings.TrimPrefix(strings.Trim(written, "${} "), "state.")
	owner, _, isPath := strings.Cut(bare, ".")
	if _, ok := c.fields[bare]; ok {
		return "; write only its name, " + bare
	}
	if _, ok := c.fields[owner]; ok && isPath {
		return "; only a whole field can be named here; with `reducer: merge`, a write to " + owner + " may give just some of its keys"
	}
	return cmp.Or(c.hint(bare, namesIn(c.fields), ""), "; declare it under `state`")
}

func (s *section) Field(option string) nodes.Field {
	n := s.value(option)
	if n == nil || !s.c.isWord(n, "`"+option+"`") {
		return nodes.Field{}
	}
	return s.field(option, n, false)
}

func (s *section) Fields(option string) (fields []nodes.Field, isList bool) {
	n := s.value(option)
	if n != nil && n.Kind == syntax.List && len(n.Items) == 0 {
		s.Errorf(option, "invalid-value", "`%s` names no field", option)
	}
	isList = n != nil && n.Kind == syntax.List
	listed := map[string]bool{}
	for _, word := range s.c.words(n, "`"+option+"`") {
		if listed[word.Text] {
			s.c.Errorf(word.Pos, "invalid-value", "`%s` lists %s twice", option, word.Text)
		}
		fields, listed[word.Text] = append(fields, s.field(option, word, isList)), true
	}
	return fields, isList
}

// field resolves one name. A node may leave some of a list of fields unwritten.
func (s *section) field(option string, n *syntax.Node, inList bool) nodes.Field {
	o := s.option(option)
	if !s.Has(option) && !s.Has(o.SameAs) {
		if n = s.defaultField(option, n); n == nil {
			return nodes.Field{}
		}
	}
	f := s.findField(n)
	if f == nil {
		return nodes.Field{}
	}
	if len(o.Accepts) > 0 && !slices.Contains(o.Accepts, f.Type.Kind) {
		s.c.Errorf(n.Pos, "type-mismatch", "`%s` needs a field of type %s, and state.%s is %s", option, anyOf(o.Accepts), f.Name, f.Type)
		s.markFaulty()
		return nodes.Field{}
	}
	if o.Kind == nodes.ReadField || o.Kind == nodes.EditField {
		s.use(option, f.Name, check.Read, n.Pos)
	}
	switch o.Kind {
	case nodes.ResetField:
		use := s.use(option, f.Name, check.Overwrite, n.Pos)
		use.Clears, use.Sets = true, notNullIn("state."+f.Name, f.Type, constant{f.Start()})
	case nodes.WriteField, nodes.EditField:
		use := s.use(option, f.Name, check.Write, n.Pos)
		use.Optional = inList || o.Kind == nodes.EditField
		if o.MayWriteNull || use.Optional {
			use.Clears = !use.Optional
		} else if f.Type.Nullable {
			use.Sets = []string{"state." + f.Name}
		}
		return s.target(f)
	}
	return nodes.Field{Field: f.Field}
}

// defaultField returns the name of the field that an absent option stands for, or nil.
func (s *section) defaultField(option string, n *syntax.Node) *syntax.Node {
	c, declaration := s.c, n.Text+": string"
	if n.Text == "messages" {
		if declaration = "messages: messages"; c.graph.Conversation != "" {
			return literal(c.graph.Conversation, n.Pos)
		}
	}
	if _, declared := c.fields[n.Text]; declared {
		return n
	}
	isExplained := c.missed[n.Text] || c.unreadable["state"] || s.doubtful ||
		slices.ContainsFunc(c.outline.Fields, func(f check.Field) bool { return f.Faulty })
	if !isExplained {
		s.Errorf(option, "unknown-field", "this node uses state.%s, which is not declared; add `%s` under `state`, or name another field with `%s`",
			n.Text, declaration, option)
	}
	c.missed[n.Text] = true
	s.markFaulty()
	return nil
}

func (s *section) markFaulty() {
	if s.part != nil {
		s.part.Faulty = true
	}
}

// target returns a field as a node writes it.
func (s *section) target(f *engine.Field) nodes.Field {
	target := nodes.Field{Field: f.Field}
	if s.forEach && f.Type.Kind == value.List && accumulates(f) {
		target.Type, target.Element = *f.Type.Elem, true
	}
	if target.Partial = f.Reducer == engine.Merge && f.Type.Kind == value.Object; target.Partial {
		target.Type.Fields = slices.Clone(f.Type.Fields)
		for i := range target.Type.Fields {
			target.Type.Fields[i].Required = false
		}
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
	s.use("", s.c.graph.Conversation, check.Write, s.at).Optional = true
	return nodes.Field{Field: s.c.graph.Fields[i].Field}
}

package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// findField returns the state field that n names. It returns nil if there is none,
// which it reports, or if the field's declaration had an error.
func (b nodeBuilder) findField(n *syntax.Node) *engine.Field {
	c := b.c
	i, ok := c.fields[n.Text]
	if ok && !c.outline.Fields[i].Faulty {
		return &c.graph.Fields[i]
	}
	b.owner.Faulty = true
	if !ok && !c.unreadable["state"] {
		c.Errorf(n.Pos, "unknown-field", "state has no field %q%s", n.Text, c.fieldHint(n.Text))
	}
	return nil
}

func (c *compiler) fieldHint(written string) diag.Hint {
	bare := strings.TrimPrefix(strings.Trim(written, "${} "), "state.")
	owner, _, isPath := strings.Cut(bare, ".")
	if _, ok := c.fields[bare]; ok {
		return diag.Replace(written, bare, true).After("; write only its name, ")
	}
	if _, ok := c.fields[owner]; ok && isPath {
		return diag.Advice("; only a whole field can be named here; with `reducer: merge`, a write to " + owner + " may give just some of its keys")
	}
	return cmp.Or(c.hint(bare, namesIn(c.fields), ""), diag.Advice("; declare it under `state`"))
}

func (b nodeBuilder) Field(option string) nodes.Field {
	b.offerFields(option)
	n := b.value(option)
	if n == nil || !b.c.isScalar(n, "`"+option+"`") {
		return nodes.Field{}
	}
	return b.field(option, n, false)
}

func (b nodeBuilder) Fields(option string) (fields []nodes.Field, isList bool) {
	b.offerFields(option)
	n := b.value(option)
	if isList = n != nil && n.Kind == syntax.List; isList && len(n.Items) == 0 {
		b.Errorf(option, "invalid-value", "`%s` names no field", option)
	}
	for _, word := range b.distinct(option, "`"+option+"`") {
		if isList && b.owner.Spec.Category == engine.CategoryTool {
			b.c.index.ReferOutside(b.c, word)
		}
		fields = append(fields, b.field(option, word, isList))
	}
	return fields, isList
}

// field resolves one name. A node may leave some of a list of fields unwritten.
func (b nodeBuilder) field(option string, n *syntax.Node, inList bool) nodes.Field {
	o := b.option(option)
	if !b.Has(option) && !b.Has(o.SameAs) {
		if n = b.defaultField(option, n); n == nil {
			return nodes.Field{}
		}
	}
	b.refer(inspect.Field, option, n)
	f := b.findField(n)
	if f == nil {
		return nodes.Field{}
	}
	kind := f.Type.Kind
	if o.Kind == nodes.WriteField && (b.owner.keyed && kind == value.Map || b.gathers(f) && !slices.Contains(o.Accepts, kind)) {
		kind = f.Type.Elem.Kind
	}
	if len(o.Accepts) > 0 && !slices.Contains(o.Accepts, kind) {
		b.c.Errorf(n.Pos, "type-mismatch", "`%s` needs a field of type %s, and state.%s is %s", option, anyOf(o.Accepts), f.Name, f.Type)
		b.owner.Faulty = true
		return nodes.Field{}
	}
	if o.Kind == nodes.ReadField || o.Kind == nodes.EditField {
		b.owner.use(o, f.Name, check.Read, n.Pos)
	}
	switch o.Kind {
	case nodes.ResetField:
		use := b.owner.use(o, f.Name, check.Overwrite, n.Pos)
		use.Clears, use.Sets = true, notNullIn("state."+f.Name, f.Type, constant{f.Start()})
	case nodes.WriteField, nodes.EditField:
		use := b.owner.use(o, f.Name, check.Write, n.Pos)
		use.Optional = inList || o.Kind == nodes.EditField
		if o.MayWriteNull || use.Optional {
			use.Clears = !use.Optional
		} else if f.Type.Nullable {
			use.Sets = []string{"state." + f.Name}
		}
		return b.target(f, use)
	}
	return nodes.Field{Field: f.Field}
}

// defaultField returns the name of the field that an absent option stands for, or nil.
func (b nodeBuilder) defaultField(option string, n *syntax.Node) *syntax.Node {
	c, declaration := b.c, n.Text+": string"
	if n.Text == "messages" {
		if declaration = "messages: messages"; c.graph.Conversation != "" {
			return literal(c.graph.Conversation, n.Pos)
		}
	}
	if _, declared := c.fields[n.Text]; declared {
		return n
	}
	alreadyReported := c.missed[n.Text] || c.unreadable["state"] || b.uncertain ||
		slices.ContainsFunc(c.outline.Fields, func(f check.Field) bool { return f.Faulty })
	if !alreadyReported {
		b.Errorf(option, "unknown-field", "this node uses state.%s, which is not declared; add `%s` under `state`, or name another field with `%s`",
			n.Text, declaration, option)
	}
	c.missed[n.Text] = true
	b.owner.Faulty = true
	return nil
}

// target returns a field as a node writes it, and notes that in the use.
func (b nodeBuilder) target(f *engine.Field, use *check.Use) nodes.Field {
	target := nodes.Field{Field: f.Field}
	switch {
	case b.owner.keyed && f.Type.Kind == value.Map:
		target.Type, target.Keyed = *f.Type.Elem, true
	case b.gathers(f):
		target.Type, target.Element = *f.Type.Elem, true
	case f.Reducer == engine.Merge && f.Type.Kind == value.Object:
		target.Type.Fields, target.Partial = noneRequired(f.Type.Fields), true
	}
	use.Keyed, use.Element = target.Keyed, target.Element
	return target
}

// gathers reports whether each item of the node gives one element of the field.
func (b nodeBuilder) gathers(f *engine.Field) bool {
	return b.owner.forEach && f.Type.Kind == value.List && (f.Reducer == engine.Append || f.Reducer == engine.Union)
}

// noneRequired returns an object's fields as a merge takes them: any may be left out.
func noneRequired(fields []value.Field) []value.Field {
	return lists.Map(fields, func(f value.Field) value.Field { f.Required = false; return f })
}

func (b nodeBuilder) HasConversation() bool { return b.c.graph.Conversation != "" }

func (b nodeBuilder) Conversation() nodes.Field {
	i, ok := b.c.fields[b.c.graph.Conversation]
	if !ok {
		return nodes.Field{}
	}
	b.owner.use(nil, b.c.graph.Conversation, check.Write, b.at).Optional = true
	return nodes.Field{Field: b.c.graph.Fields[i].Field}
}

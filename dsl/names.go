package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// The exported methods here implement inspect.Names.

func (c *compiler) Declared(kind inspect.Kind) (names []string) {
	if n := c.declared[inspect.Sections[kind]]; n != nil {
		names = lists.Map(n.Pairs, func(pair syntax.Pair) string { return pair.Key.Text })
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "x-") })
}

func (c *compiler) Entry(kind inspect.Kind, name string) syntax.Pair {
	if kind == inspect.Model && c.parent != nil && c.findModel(name) != c.models[name] {
		return c.parent.Entry(kind, name)
	}
	n := c.declared[inspect.Sections[kind]]
	return syntax.Pair{Key: n.Key(name), Value: n.Get(name)}
}

// declaredAt returns the place of a declaration, or the zero Pos if the files have none.
func (c *compiler) declaredAt(kind inspect.Kind, name string) diag.Pos {
	if key := c.Entry(kind, name).Key; key != nil {
		return key.Pos
	}
	return diag.Pos{}
}

func (c *compiler) Describe(kind inspect.Kind, name string) (d inspect.Description) {
	n := c.Entry(kind, name).Value
	written := func(key string) string { return value.Text(n.Given(key).Value()) }
	if n.Get("description").IsScalar() && kind != inspect.Var {
		d.Text = written("description")
	}
	switch i, isField := c.fields[name]; {
	case kind == inspect.Field && isField:
		f := &c.graph.Fields[i]
		d.Detail, d.Text, d.Facts = exprs.TypeName(f.Type), f.Description, []string{"reducer: " + string(f.Reducer)}
		if custom := n.Get("reducer").Given("expr"); custom != nil {
			d.Facts[0] = "reducer: " + custom.Text
		}
		for _, key := range []string{"default", "required", "keep_last", "scope", "public"} {
			if n.Given(key) != nil {
				d.Facts = append(d.Facts, key+": "+value.JSON(n.Get(key).Value()))
			}
		}
	case kind == inspect.Var:
		d.Detail, d.Facts = typeOf(c.vars[name]).String(), []string{fmt.Sprintf("value: %.200s", value.JSON(n.Value()))}
	case kind == inspect.Model:
		d.Detail = cmp.Or(n.Text, written("model"))
	case kind == inspect.Knowledge:
		d.Detail = written("files")
	case kind == inspect.Tool:
		d.Detail = strings.Join(slices.DeleteFunc(slices.Clone(toolKinds), func(kind string) bool { return n.Given(kind) == nil }), "")
		if entry := c.tools.entries[name]; entry != nil {
			d.Facts = lists.Map(entry.parameters, func(f value.Field) string { return "args." + f.Name + ": " + exprs.TypeName(f.Type) })
		}
	default:
		d.Detail = cmp.Or(n.Text, written("type"))
	}
	if members := n.Get("fields"); members != nil && kind != inspect.Var {
		for _, pair := range members.Pairs {
			d.Facts = append(d.Facts, "."+pair.Key.Text+": "+cmp.Or(pair.Value.Text, value.Text(pair.Value.Get("type").Value())))
		}
	}
	return d
}

func (c *compiler) Accesses(field string) (writers, readers []string) {
	add := func(name string, part check.Part) {
		for _, use := range part.Uses {
			if use.Field == field && use.Access == check.Read {
				readers = append(readers, name)
			} else if use.Field == field {
				writers = append(writers, name)
			}
		}
	}
	for i, part := range c.outline.Nodes {
		add(c.graph.Nodes[i].Name, part)
	}
	for i, part := range c.outline.Edges {
		add(strings.Join(c.graph.Edges[i].From, ", ")+" → "+strings.Join(c.graph.Edges[i].To, ", "), part)
	}
	for i, part := range c.outline.Intercepts {
		add("intercept → "+strings.Join(c.graph.Intercepts[i].To, ", "), part)
	}
	return slices.Compact(writers), slices.Compact(readers)
}

func (c *compiler) Subflows(node string) []inspect.Names {
	flows := c.subflows
	if i := slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == node }); i >= 0 {
		flows = c.decls[i].callees
	} else if node != "" {
		return nil
	}
	return lists.Map(sortedKeys(flows), func(key string) inspect.Names { return flows[key] })
}

func (c *compiler) Callees() map[string]inspect.Callee {
	callees := map[string]inspect.Callee{}
	for name, entry := range c.tools.entries {
		if entry.server == nil && entry.members == nil {
			callees[name] = inspect.Callee{Kind: inspect.Tool, Name: entry.name, Arguments: entry.argumentsOf}
		}
	}
	for _, n := range c.handoffs {
		callees[toolcall.HandoffPrefix+n.Text] = inspect.Callee{Kind: inspect.Node, Name: n.Text, Offset: len(toolcall.HandoffPrefix)}
	}
	return callees
}

// A reference is a use of something that a library can declare, or of a subflow's file.
type reference struct {
	kind inspect.Kind
	name string
	node string // that uses it, if any
}

func (s *section) uses(kind inspect.Kind, name string) {
	s.c.references = append(s.c.references, reference{kind, name, s.owner.node})
}

// refer records that n, the value of an option or its default, is one of the flow's names.
func (s *section) refer(kind inspect.Kind, option string, n *syntax.Node) {
	switch o := s.option(option); {
	case s.c.index == nil:
	case s.Has(option) || s.Has(o.SameAs):
		s.c.index.Refer(s.c, kind, n)
	default:
		s.c.index.Resolve(func(r *inspect.References) { r.AddDefault(s.c, kind, n.Text, s.node, s.at, cmp.Or(o.SameAs, option)) })
	}
}

// referToEntry records n, if its option names a model or a knowledge base that exists.
func (s *section) referToEntry(option *nodes.Option, n *syntax.Node) {
	kind := inspect.Model
	if _, isKnowledge := s.c.knowledge[n.Text]; option.Kind == nodes.KnowledgeName && isKnowledge {
		kind = inspect.Knowledge
	} else if option.Kind != nodes.ModelName || s.c.findModel(n.Text) == nil {
		return
	}
	s.uses(kind, n.Text)
	s.refer(kind, option.Name, n)
}

// referToSubflowField records that n names a field of the component's subflow.
func (s *section) referToSubflowField(n *syntax.Node) {
	if child := s.owner.subflow; child != nil {
		s.c.index.Refer(child, inspect.Field, n)
		s.c.index.OfferWhole(n, func() []inspect.Choice { return inspect.All(child, inspect.Field) })
	}
}

package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// refer adds a use of a name to the table of resolved names. declaration is nil
// for a name that only the Options supply.
func (s *section) refer(kind inspect.Kind, name string, use diag.Pos, declaration *syntax.Node) {
	r := inspect.Reference{Kind: kind, Name: name, Use: use, Implicit: use == s.at}
	if declaration != nil {
		r.Declaration = declaration.Pos
	}
	if s.owner != nil {
		r.Node = s.owner.node
	}
	if n := len(s.c.references); n == cap(s.c.references) {
		s.c.references = slices.Grow(s.c.references, n+32) // append grows a long slice by only a quarter, and so copies far more
	}
	s.c.references = append(s.c.references, r)
}

// declarationKey returns the key that declares a name under a top-level key, or nil.
func (c *compiler) declarationKey(under, name string) *syntax.Node {
	return c.root.Get(under).Key(name)
}

// modelKey looks in the same order as findModel.
func (c *compiler) modelKey(name string) *syntax.Node {
	if c.parent != nil && c.parent.findModel(name) != nil {
		return c.parent.modelKey(name)
	}
	return c.declarationKey("models", name)
}

// referToEntry records n, if its option names a model or a knowledge base that exists.
func (s *section) referToEntry(option *nodes.Option, n *syntax.Node) {
	switch option.Kind {
	case nodes.ModelName:
		if s.c.findModel(n.Text) != nil {
			s.refer(inspect.Model, n.Text, n.Pos, s.c.modelKey(n.Text))
		}
	case nodes.KnowledgeName:
		if _, ok := s.c.knowledge[n.Text]; ok {
			s.refer(inspect.Knowledge, n.Text, n.Pos, s.c.declarationKey("knowledge", n.Text))
		}
	}
}

// referToRead records the field, var or node that an expression in n reads.
func (s *section) referToRead(n *syntax.Node, read exprs.Read) {
	kind, under, name, from := inspect.Field, "state", read.Field, read.Offset+len(read.Root)
	switch {
	case read.Root == "vars":
		kind, under = inspect.Var, "vars"
	case read.Root == "run" && read.Field == "visits":
		kind, under, name, from = inspect.Node, "nodes", read.Member, read.Offset+read.Length
	case read.Root != "state":
		return
	}
	if key := s.c.declarationKey(under, name); key != nil {
		s.refer(kind, name, n.Span(from+max(strings.Index(n.Text[from:], name), 0), len(name)), key)
	}
}

// referToSubflowField records n, if it names a field of the component's subflow.
func (s *section) referToSubflowField(n *syntax.Node) {
	if child := s.owner.subflow; child != nil {
		if key := child.declarationKey("state", n.Text); key != nil {
			s.refer(inspect.Field, n.Text, n.Pos, key)
		}
	}
}

// References implements inspect.Flow. An option may be read more than once, and a
// subflow is compiled once for each caller, so repeats are dropped.
func (c *compiler) References() []inspect.Reference {
	all := slices.Clone(c.references)
	for _, path := range sortedKeys(c.subflows) {
		all = append(all, c.subflows[path].References()...)
	}
	compare := func(a, b inspect.Reference) int {
		return cmp.Or(diag.Compare(a.Use, b.Use), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), diag.Compare(a.Declaration, b.Declaration))
	}
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b inspect.Reference) bool { return compare(a, b) == 0 })
}

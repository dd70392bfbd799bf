package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// A section is a mapping with known keys. It is the nodes.Builder, and also
// reads the language's own mappings.
type section struct {
	c       *compiler
	node    *syntax.Node
	at      diag.Pos // where a missing key is reported
	options []nodes.Option
	asked   map[string]bool
	scope   *exprs.Scope

	part     *check.Part // collects the fields used; nil outside nodes and edges
	forEach  bool
	doubtful bool // it has a key of which nothing could be made
}

// section checks the keys of a mapping. It returns nil if n is not one.
func (c *compiler) section(what string, n *syntax.Node, at diag.Pos, options []nodes.Option, scope *exprs.Scope) *section {
	if n != nil && n.Kind != syntax.Map && n.Kind != syntax.Invalid && n.MapHint() == "" {
		c.Errorf(n.Pos, "type-mismatch", "%s must be a mapping, not %s%s", what, n.Kind, spell.HintOrList("", optionNames(options), "its keys are"))
		return nil
	}
	if !c.expect(n, syntax.Map, what) {
		return nil
	}
	s := &section{c: c, node: n, at: at, options: options, asked: map[string]bool{}, scope: scope}
	for _, pair := range n.Pairs {
		if key := pair.Key.Text; s.option(key) == nil && !strings.HasPrefix(key, "x-") {
			s.unknownKey(what, pair)
		}
	}
	for _, option := range options {
		if option.Required && !s.Has(option.Name) {
			s.missingKey(what, option)
		}
	}
	return s
}

// expect reports a node of another kind, unless its fault is known already.
func (c *compiler) expect(n *syntax.Node, kind syntax.Kind, what string) bool {
	if n != nil && n.Kind != kind && n.Kind != syntax.Invalid {
		c.Errorf(n.Pos, "type-mismatch", "%s must be %s, not %s%s", what, kind, n.Kind, n.MapHint())
	}
	return n != nil && n.Kind == kind
}

// entries returns the pairs of a mapping whose keys are the user's own names.
func (c *compiler) entries(n *syntax.Node, what string) []syntax.Pair {
	if !c.expect(n, syntax.Map, what) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Pairs), func(pair syntax.Pair) bool { return strings.HasPrefix(pair.Key.Text, "x-") })
}

// words returns a scalar, or the scalars of a list.
func (c *compiler) words(n *syntax.Node, what string) []*syntax.Node {
	if n == nil {
		return nil
	}
	items := []*syntax.Node{n}
	if n.Kind == syntax.List {
		items = slices.Clone(n.Items)
	}
	return slices.DeleteFunc(items, func(item *syntax.Node) bool { return !c.isWord(item, what) })
}

// isWord reports whether n is a scalar that can be taken as written.
func (c *compiler) isWord(n *syntax.Node, what string) bool {
	return (n.IsScalar() && n.Kind != syntax.Null) || c.expect(n, syntax.String, what)
}

func (s *section) option(name string) *nodes.Option {
	for i := range s.options {
		if s.options[i].Name == name {
			return &s.options[i]
		}
	}
	return nil
}

// Has takes a key with no value as absent.
func (s *section) Has(option string) bool {
	n := s.node.Get(option)
	return n != nil && n.Kind != syntax.Null
}

// value returns an option as written, or else its default, or else nil.
func (s *section) value(name string) *syntax.Node {
	option := s.option(name)
	if option == nil {
		return nil
	}
	s.asked[name] = true
	switch {
	case s.Has(name):
		return s.node.Get(name)
	case option.SameAs != "":
		return s.value(option.SameAs)
	case option.Default != nil:
		return literal(option.Default, s.at)
	default:
		return nil
	}
}

func (s *section) pos(option string) diag.Pos {
	switch n := s.node.Get(option); {
	case n == nil:
		return s.at
	case n.IsScalar() && n.Kind != syntax.Null:
		return n.Pos
	default:
		return s.node.Key(option).Pos
	}
}

func (s *section) Errorf(option, code, format string, args ...any) {
	s.c.Errorf(s.pos(option), code, format, args...)
}

func (s *section) Group(option string) nodes.Builder {
	if group := s.group(option); group != nil {
		return group
	}
	return nil
}

func (s *section) group(option string) *section {
	n := s.value(option)
	if n == nil || (n.IsScalar() && len(s.option(option).Type.Enum) > 0) {
		return nil
	}
	return s.nested(option, n, s.pos(option), "`"+option+"`")
}

func (s *section) Groups(option string) []nodes.Builder {
	var builders []nodes.Builder
	for _, group := range s.groups(option) {
		builders = append(builders, group)
	}
	return builders
}

func (s *section) groups(option string) []*section {
	n := s.value(option)
	if !s.c.expect(n, syntax.List, "`"+option+"`") {
		return nil
	}
	var groups []*section
	for _, item := range n.Items {
		if group := s.nested(option, item, item.Pos, "an entry of `"+option+"`"); group != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

func (s *section) nested(option string, n *syntax.Node, at diag.Pos, what string) *section {
	group := s.c.section(what, n, at, s.option(option).Options, s.scope)
	if group != nil {
		group.part, group.forEach = s.part, s.forEach
	}
	return group
}

// describe starts the outline of the node or edge that the section is.
func (s *section) describe() *check.Part {
	s.part = &check.Part{Pos: s.at, Faulty: s.doubtful, Options: make(map[string]diag.Pos, len(s.node.Pairs))}
	for _, pair := range s.node.Pairs {
		if s.Has(pair.Key.Text) {
			s.part.Options[pair.Key.Text] = pair.Key.Pos
		}
	}
	return s.part
}

// use notes a mention of a field, and returns it for the details.
func (s *section) use(option, field string, access check.Access, pos diag.Pos) *check.Use {
	if s.part == nil {
		return &check.Use{}
	}
	s.part.Uses = append(s.part.Uses, check.Use{Field: field, Option: s.option(option), Access: access, Pos: pos})
	return &s.part.Uses[len(s.part.Uses)-1]
}

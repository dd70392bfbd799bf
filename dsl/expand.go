package dsl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// An innerEdge is an edge of an expansion, between nodes of the graph.
type innerEdge struct {
	pos      diag.Pos // of the written node
	from, to []string
	when     *syntax.Node // nil always matches
}

// inheritedOptions pass from the written node to each inner node that takes them.
var inheritedOptions = [...]string{"retry", "timeout", "cache", "on_error"}

// An expander expands one node. Its section holds the options as written.
type expander struct {
	*section
	written nodeDecl
	names   map[string]string // in the graph, by the names that the spec uses
}

// expand returns the nodes that replace a written one. If the expansion fails it
// returns a node of unknown type, so that nothing else is reported about it.
func (c *compiler) expand(written nodeDecl) []nodeDecl {
	before := len(c.List)
	s := c.section("a node of type "+written.spec.Type, written.options, written.pos, grammar.Node(written.spec), c.constants)
	written.hasErrors = written.hasErrors || len(c.List) > before || hasInvalid(s.node)

	before = len(c.List)
	x := expander{section: s, written: written}
	plan := written.spec.Expand(written.name, nodeBuilder{s})
	if len(c.List) == before {
		x.nameNodes(plan)
	}
	if len(c.List) > before {
		written.spec, written.options = &unknownType, commonOptions(s.node, written.pos)
		return []nodeDecl{written}
	}

	var decls []nodeDecl
	entry, exit := cmp.Or(x.names[engine.Start], written.name), x.names[engine.End]
	c.nodes[written.name] = nodeEnds{entry, exit}
	if s.Has("when") { // tested outside, since an inner loop may come back to the first node
		decls = append(decls, x.emptyNode(entry))
		x.addEdge([]string{engine.Start}, []string{plan.Nodes[0].Name}, s.value("when"))
		x.addEdge([]string{engine.Start}, []string{engine.End}, nil)
	}
	for _, edge := range plan.Edges {
		var when *syntax.Node
		if edge.When != "" {
			when = literal(edge.When, x.at)
		}
		x.addEdge(edge.From, edge.To, when)
	}
	for _, inner := range plan.Nodes {
		decls = append(decls, x.innerNode(inner))
		if !slices.ContainsFunc(plan.Edges, func(edge nodes.InnerEdge) bool { return slices.Contains(edge.From, inner.Name) }) {
			x.addEdge([]string{inner.Name}, []string{engine.End}, nil)
		}
	}
	if !written.hasErrors {
		s.reportUnused("with this node's other options")
	}
	return append(decls, x.emptyNode(exit))
}

// nameNodes names the inner nodes, and reports what is wrong with the expansion itself.
func (x *expander) nameNodes(plan nodes.Expansion) {
	name := x.written.name
	faulty := func(format string, args ...any) {
		x.Errorf("type", "invalid-value", "the node type %s is faulty: its expansion %s", x.written.spec.Type, fmt.Sprintf(format, args...))
	}
	if len(plan.Nodes) == 0 {
		faulty("has no nodes")
	}
	x.names = map[string]string{engine.End: name + ".end"}
	for i, inner := range plan.Nodes {
		isReserved := inner.Name == "start" || inner.Name == "end" || strings.Contains(inner.Name, ".")
		if _, taken := x.names[inner.Name]; taken || isReserved || !isNodeName(inner.Name) {
			faulty("cannot have a node called %q", inner.Name)
		} else if inner.Spec.Build == nil {
			faulty("has no Build for its node %s", inner.Name)
		}
		if x.names[inner.Name] = name + "." + inner.Name; i == 0 {
			x.names[inner.Name] = name
		}
		for _, option := range inner.Forward {
			if x.option(option) == nil {
				faulty("forwards `%s`, which the type does not have", option)
			}
		}
	}
	for _, edge := range plan.Edges {
		isUnknown := func(inner string) bool { return x.names[inner] == "" }
		if len(edge.From) == 0 || slices.Contains(edge.From, engine.End) || slices.ContainsFunc(slices.Concat(edge.From, edge.To), isUnknown) {
			faulty("cannot have an edge from %v to %v", edge.From, edge.To)
		}
	}
	if x.Has("when") {
		x.names[engine.Start] = name + ".start"
	}
	for _, full := range x.names {
		if full != name && x.c.isNode(full) {
			x.c.Errorf(x.c.declaredAt(inspect.Node, full), "invalid-name", "node %s has an inner node called %s; give this node another name", name, full)
		}
	}
}

func (x *expander) innerNode(inner nodes.InnerNode) nodeDecl {
	decl := x.written
	decl.name, decl.spec = x.names[inner.Name], &inner.Spec
	options := map[string]any{"type": inner.Spec.Type}
	maps.Copy(options, inner.Options)
	decl.options = literal(options, decl.pos)

	accepted := section{options: grammar.Node(decl.spec)}
	forward := func(to, from string) {
		if pair, ok := x.forwarded(from, accepted.option(to)); ok && decl.options.Get(to) == nil {
			decl.options.Pairs = append(decl.options.Pairs, syntax.Pair{Key: literal(to, pair.Key.Pos), Value: pair.Value})
		}
	}
	for _, to := range sortedKeys(inner.Forward) {
		forward(to, inner.Forward[to])
	}
	if _, hasOwn := inner.Options["on_error"]; !hasOwn {
		decl.continueAt = x.names[engine.End]
	}
	for _, option := range inheritedOptions {
		if accepted.option(option) != nil && x.option(option) != nil && x.Has(option) {
			forward(option, option)
		}
	}
	if decl.name == x.written.name {
		forward("description", "description")
		forward("was", "was")
	}
	return decl
}

// forwarded returns an option of the written node, for the inner option to.
func (x *expander) forwarded(name string, to *nodes.Option) (syntax.Pair, bool) {
	from, pair := x.option(name), syntax.Pair{Key: x.node.Key(name), Value: x.value(name)}
	switch {
	case x.Has(name):
		return pair, true
	case from.Required: // already reported as missing
		pair.Value = &syntax.Node{Kind: syntax.Invalid, Pos: x.at}
	case to != nil && !x.Has(from.SameAs) && from.SameAs == to.SameAs && reflect.DeepEqual(from.Default, to.Default):
		return pair, false // the inner node has the same default, and may behave differently if it is spelled out
	}
	pair.Key = literal(name, x.at)
	return pair, pair.Value != nil
}

// emptyNode returns a node that does nothing, and only gives edges a place to meet.
func (x *expander) emptyNode(name string) nodeDecl {
	spec := &nodes.Spec{Type: x.written.spec.Type, Build: func(nodes.Builder) engine.Action {
		return func(context.Context, *engine.Task) error { return nil }
	}}
	return nodeDecl{name: name, pos: x.at, spec: spec, options: literal(map[string]any{"type": spec.Type}, x.at)}
}

// addEdge takes the names that the spec uses.
func (x *expander) addEdge(from, to []string, when *syntax.Node) {
	inGraph := func(name string) string { return x.names[name] }
	x.c.innerEdges = append(x.c.innerEdges, innerEdge{x.at, lists.Map(from, inGraph), lists.Map(to, inGraph), when})
}

func (c *compiler) compileInnerEdges() {
	for _, inner := range c.innerEdges {
		n := &syntax.Node{Kind: syntax.Map, Pos: inner.pos}
		if inner.when != nil {
			n.Pairs = []syntax.Pair{{Key: literal("when", inner.pos), Value: inner.when}}
		}
		s := c.section("an edge", n, inner.pos, []nodes.Option{{Name: "when", Kind: nodes.Condition}}, c.running)
		edge := edgeCompiler{s.assuming(c.notNull.Edges, len(c.graph.Edges))}
		edge.startComponent()
		edge.add(inner.from, edge.withCondition(inner.to))
	}
}

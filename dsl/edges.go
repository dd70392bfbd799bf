package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
)

func (c *compiler) compileEdges(top *section) {
	groups := top.in(c.running).groups("edges")
	n := top.value("edges")
	if n == nil || n.Kind != syntax.List || len(n.Items) != len(groups) {
		c.outline.Incomplete, c.outline.Lost = true, append(c.outline.Lost, nil)
	}
	for _, s := range groups {
		from, fromKnown := s.nodeNames("from", engine.Start)
		if fromKnown {
			s = s.assuming(c.notNull.Edges, len(c.graph.Edges))
		}
		edge := s.compileEdge()
		if edge.From = from; fromKnown {
			c.graph.Edges, c.outline.Edges = append(c.graph.Edges, edge), append(c.outline.Edges, *s.part)
		} else {
			c.outline.Incomplete, c.outline.Lost = true, append(c.outline.Lost, s.guessNodes("from", engine.Start))
		}
	}
	starts := slices.ContainsFunc(c.graph.Edges, func(e engine.Edge) bool { return slices.Contains(e.From, engine.Start) })
	if !starts && len(c.outline.Lost) == 0 {
		top.Errorf("edges", "no-start", "no edge leads from START, so nothing would run; add one with `from: START` and `to:` the first node")
		c.outline.Incomplete = true
	}
}

// compileEdge compiles all but the from of an edge or intercept.
func (s *section) compileEdge() engine.Edge {
	s.describe()
	to, toKnown := s.nodeNames("to", engine.End)
	s.c.outline.Incomplete = s.c.outline.Incomplete || !toKnown
	if n := s.node.Get("when"); n != nil && n.Kind == syntax.Null && !s.option("when").Required {
		s.Errorf("when", "missing-key", "`when` has no value; give it a condition, or remove it")
		s.part.Faulty = true
	}
	when, _ := s.condition()
	return engine.Edge{To: to, When: when, Label: s.label()}
}

func (c *compiler) compileIntercepts(top *section) {
	groups := top.in(c.running).groups("intercept")
	if n := top.value("intercept"); n != nil && (n.Kind != syntax.List || len(n.Items) != len(groups)) {
		c.outline.Incomplete = true
	}
	for _, s := range groups {
		edge := s.compileEdge()
		c.graph.Intercepts = append(c.graph.Intercepts, engine.Intercept{When: edge.When, To: edge.To, Label: edge.Label})
		c.outline.Intercepts = append(c.outline.Intercepts, *s.part)
	}
}

// assuming returns the section with what is known not to be null at the i-th node or edge.
func (s *section) assuming(notNull [][]string, i int) *section {
	if i >= len(notNull) {
		return s
	}
	return s.in(s.scope.Assuming(notNull[i]))
}

func (s *section) label() string {
	if !s.Has("when") {
		return ""
	}
	return strings.TrimSpace(s.node.Get("when").Text)
}

// nodeNames returns the nodes that an option names, where terminal may stand
// too, and whether it is free of faults.
func (s *section) nodeNames(option, terminal string) (names []string, ok bool) {
	c, n := s.c, s.value(option)
	if n != nil && n.Kind == syntax.List && len(n.Items) == 0 {
		s.Errorf(option, "invalid-value", "`%s` names no node; write a node's name, or %s", option, terminal)
	}
	listed := map[string]bool{}
	for _, word := range c.words(n, "a node's name") {
		switch name := word.Text; {
		case listed[name]:
			c.Errorf(word.Pos, "invalid-value", "`%s` lists %s twice", option, name)
		case name == terminal || c.nodes[name]:
			names, listed[name] = append(names, name), true
		case name == engine.Start:
			c.Errorf(word.Pos, "unknown-node", "an edge cannot lead to START; to go round again, name the first node")
		case name == engine.End:
			c.Errorf(word.Pos, "unknown-node", "an edge cannot lead from END, where a branch stops")
		case c.unreadable["nodes"]:
		default:
			c.Errorf(word.Pos, "unknown-node", "there is no node %q%s", name, c.nodeHint(name, terminal))
		}
	}
	return names, len(names) > 0 && len(names) >= len(n.Items)
}

func (c *compiler) nodeHint(name, terminal string) string {
	switch {
	case strings.Contains(name, ","):
		return "; several are written as a list: [" + name + "]"
	case strings.Contains(name, "${"):
		return "; a node cannot be computed, so write one edge for each, with a `when`"
	default:
		return c.hint(name, namesIn(c.nodes, terminal), "")
	}
}

// guessNodes returns the nodes that a faulty option probably means, or nil.
func (s *section) guessNodes(option, terminal string) []string {
	n := s.value(option)
	if n == nil || len(s.c.List) > maxHinted {
		return nil
	}
	words := n.Items
	if n.IsScalar() {
		words = []*syntax.Node{n}
	}
	var names []string
	for _, word := range words {
		name, ok := word.Text, s.c.nodes[word.Text] || word.Text == terminal
		if !ok {
			if name, ok = spell.Nearest(name, namesIn(s.c.nodes, terminal)()); !ok {
				return nil
			}
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/spell"
	"github.com/graphrun/graphrun/internal/syntax"
)

func (c *compiler) compileEdges(top *section) {
	errorsBefore := len(c.List)
	allKnown := true
	for _, s := range top.in(c.running).groups("edges") {
		part := s.describe()
		from, fromKnown := s.nodeNames("from", engine.Start)
		to, _ := s.nodeNames("to", engine.End)
		when, _ := s.condition()
		if allKnown = allKnown && fromKnown; fromKnown {
			c.graph.Edges = append(c.graph.Edges, engine.Edge{From: from, To: to, When: when, Label: s.label()})
			c.outline.Edges = append(c.outline.Edges, *part)
		}
	}
	c.outline.Incomplete = c.List[errorsBefore:].HasErrors() || !top.Has("edges")
	starts := slices.ContainsFunc(c.graph.Edges, func(e engine.Edge) bool { return slices.Contains(e.From, engine.Start) })
	if n := top.value("edges"); !starts && allKnown && n != nil && n.Kind == syntax.List && len(n.Items) == len(c.graph.Edges) {
		top.Errorf("edges", "no-start", "no edge leads from START, so nothing would run")
		c.outline.Incomplete = true
	}
}

func (c *compiler) compileIntercepts(top *section) {
	for _, s := range top.in(c.running).groups("intercept") {
		part := s.describe()
		to, _ := s.nodeNames("to", engine.End)
		when, _ := s.condition()
		c.graph.Intercepts = append(c.graph.Intercepts, engine.Intercept{When: when, To: to, Label: s.label()})
		c.outline.Intercepts = append(c.outline.Intercepts, *part)
	}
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
	errorsBefore := len(s.c.List)
	n := s.value(option)
	if n != nil && n.Kind == syntax.List && len(n.Items) == 0 {
		s.Errorf(option, "invalid-value", "`%s` names no node", option)
	}
	for _, word := range s.c.words(n, "a node's name") {
		switch name := word.Text; {
		case slices.Contains(names, name):
			s.c.Errorf(word.Pos, "invalid-value", "`%s` lists %s twice", option, name)
		case name == terminal || s.c.nodes[name]:
			names = append(names, name)
		case name == engine.Start || name == engine.End:
			s.c.Errorf(word.Pos, "unknown-node", "an edge cannot lead %s %s", option, name)
		case strings.Contains(name, ","):
			s.c.Errorf(word.Pos, "unknown-node", "there is no node %q; several are written as a list: [%s]", name, name)
		default:
			s.c.Errorf(word.Pos, "unknown-node", "there is no node %q%s", name, spell.Hint(name, append(sortedKeys(s.c.nodes), terminal)))
		}
	}
	return names, len(names) > 0 && len(s.c.List) == errorsBefore
}

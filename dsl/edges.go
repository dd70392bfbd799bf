package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// edgeList returns the entries of edges or intercept, and whether none was lost to an error.
func (c *compiler) edgeList(key string) (entries []*section, complete bool) {
	top := c.top.in(c.running)
	top.c = c // on the second pass c is a copy
	entries, n := top.groups(key), top.value(key)
	if n == nil {
		return nil, !top.option(key).Required
	}
	return entries, n.Kind == syntax.List && len(n.Items) == len(entries)
}

func (c *compiler) compileEdges() {
	groups, complete := c.edgeList("edges")
	if !complete {
		c.outline.Drop(nil)
	}
	for _, s := range groups {
		e := edgeCompiler{s}
		if from, ok := e.nodeNames("from", engine.Start); ok {
			e.section = s.assuming(c.notNull.Edges, len(c.graph.Edges))
			e.add(from, e.compile())
		} else {
			e.compile()
			c.outline.Drop(e.guessFrom())
		}
	}
	c.compileInnerEdges()
	starts := slices.ContainsFunc(c.graph.Edges, func(e engine.Edge) bool { return slices.Contains(e.From, engine.Start) })
	if !starts && len(c.outline.Dropped) == 0 {
		c.Errorf(c.top.pos("edges"), "no-start", "no edge leads from START, so nothing would run; add one with `from: START` and `to:` the first node")
		c.outline.Incomplete = true
	}
}

func (c *compiler) compileIntercepts() {
	groups, complete := c.edgeList("intercept")
	c.outline.Incomplete = c.outline.Incomplete || !complete
	for _, s := range groups {
		edge := edgeCompiler{s}.compile()
		c.graph.Intercepts = append(c.graph.Intercepts, engine.Intercept{When: edge.When, To: edge.To, Label: edge.Label})
		c.outline.Intercepts = append(c.outline.Intercepts, s.owner.Part)
	}
}

// An edgeCompiler reads one edge or intercept.
type edgeCompiler struct{ *section }

// compile reads everything but from, which an intercept does not have.
func (e edgeCompiler) compile() engine.Edge {
	e.startComponent()
	to, ok := e.nodeNames("to", engine.End)
	e.c.outline.Incomplete = e.c.outline.Incomplete || !ok
	if n := e.node.Get("when"); n != nil && n.Kind == syntax.Null && !e.option("when").Required {
		e.Errorf("when", "missing-key", "`when` has no value; give it a condition, or remove it")
		e.owner.Faulty = true
	}
	return e.withCondition(to)
}

func (e edgeCompiler) withCondition(to []string) engine.Edge {
	edge := engine.Edge{To: to}
	if edge.When, _ = e.condition(); e.Has("when") {
		edge.Label = strings.TrimSpace(e.node.Get("when").Text)
	}
	return edge
}

func (e edgeCompiler) add(from []string, edge engine.Edge) {
	edge.From = from
	e.c.graph.Edges, e.c.outline.Edges = append(e.c.graph.Edges, edge), append(e.c.outline.Edges, e.owner.Part)
}

// nodeNames returns the graph's nodes that an option stands for, and whether all of
// them exist. terminal is START or END, whichever is allowed.
func (e edgeCompiler) nodeNames(option, terminal string) (names []string, ok bool) {
	c, n := e.c, e.value(option)
	c.offerNodes(n, terminal)
	if n != nil && n.Kind == syntax.List && len(n.Items) == 0 {
		e.Errorf(option, "invalid-value", "`%s` names no node; write a node's name, or %s", option, terminal)
	}
	for _, word := range e.distinct(option, "a node's name") {
		switch name := word.Text; {
		case name == terminal:
			names = append(names, name)
		case c.isNode(name):
			inGraph := c.nodes[name].entry
			if option == "from" {
				inGraph = c.nodes[name].exit
			}
			names = append(names, inGraph)
			c.index.Refer(c, inspect.Node, word)
		case name == engine.Start:
			c.Errorf(word.Pos, "unknown-node", "an edge cannot lead to START; to go round again, name the first node")
		case name == engine.End:
			c.Errorf(word.Pos, "unknown-node", "an edge cannot lead from END, where a branch stops")
		case c.unreadable["nodes"]:
		default:
			c.Errorf(word.Pos, "unknown-node", "there is no node %q%s", name, e.nodeHint(name, terminal))
		}
	}
	return names, len(names) > 0 && len(names) >= len(n.Items)
}

func (e edgeCompiler) nodeHint(name, terminal string) diag.Hint {
	switch {
	case strings.Contains(name, ","):
		return diag.Replace(name, "["+name+"]", false).After("; several are written as a list: ")
	case strings.Contains(name, "${"):
		return diag.Advice("; a node cannot be computed, so write one edge for each, with a `when`")
	default:
		return e.c.hint(name, namesIn(e.c.nodes, terminal), "")
	}
}

// guessFrom returns the nodes that a misspelt from probably means, or nil.
func (e edgeCompiler) guessFrom() (names []string) {
	if len(e.c.List) > maxHinted {
		return nil
	}
	for _, word := range e.value("from").OneOrMany() {
		name, ok := word.Text, e.c.isNode(word.Text) || word.Text == engine.Start
		if !ok {
			if name, ok = spell.Nearest(name, namesIn(e.c.nodes, engine.Start)()); !ok || !word.IsScalar() {
				return nil
			}
		}
		names = append(names, cmp.Or(e.c.nodes[name].exit, name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

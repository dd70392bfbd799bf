package dsl

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/check"
)

// A Layout ties a graph to the file that it was compiled from.
type Layout struct {
	Path  string
	Graph *engine.Graph
	// The lines of the graph's nodes, edges and intercepts, in the graph's order.
	NodeLines, EdgeLines, InterceptLines []int

	Tools     []string // the names that its calls, and those of its subflows, may have
	MoreTools bool     // an MCP server may have any others

	Subflows []*Layout          // all the flows that this one runs
	ByNode   map[string]*Layout // those of them that a node runs
}

// Layout returns where the parts of the flow, and of those that it runs, were written.
func (f *Flow) Layout() *Layout { return f.compiled.layout() }

func (c *compiler) layout() *Layout {
	l := &Layout{
		Path: c.source.Path, Graph: c.graph, ByNode: map[string]*Layout{},
		NodeLines: linesOf(c.outline.Nodes), EdgeLines: linesOf(c.outline.Edges), InterceptLines: linesOf(c.outline.Intercepts),
	}
	for _, name := range sortedKeys(c.tools.entries) {
		if server := c.tools.entries[name].server; server == nil {
			l.Tools = append(l.Tools, name)
		} else {
			l.Tools, l.MoreTools = append(l.Tools, server.only...), l.MoreTools || server.only == nil
		}
	}
	byPath := map[string]*Layout{}
	for _, path := range sortedKeys(c.subflows) {
		byPath[path] = c.subflows[path].layout()
		l.Subflows = append(l.Subflows, byPath[path])
		l.Tools, l.MoreTools = append(l.Tools, byPath[path].Tools...), l.MoreTools || byPath[path].MoreTools
	}
	for _, pair := range c.root.Get("nodes").Pairs {
		if child := c.flowOf(pair.Key.Text); child != nil {
			l.ByNode[pair.Key.Text] = byPath[child.source.Path]
		}
	}
	return l
}

func linesOf(parts []check.Part) []int {
	lines := make([]int, len(parts))
	for i := range parts {
		lines[i] = parts[i].Pos.Line
	}
	return lines
}

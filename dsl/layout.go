package dsl

import (
	"github.com/graphrun/graphrun/internal/check"
	"github.com/graphrun/graphrun/internal/inspect"
)

func (c *compiler) Layout() *inspect.Layout {
	l := &inspect.Layout{
		Path: c.source.Path, Graph: c.graph, ByNode: map[string]*inspect.Layout{},
		NodeLines: linesOf(c.outline.Nodes), EdgeLines: linesOf(c.outline.Edges), InterceptLines: linesOf(c.outline.Intercepts),
	}
	for _, name := range sortedKeys(c.tools.entries) {
		if server := c.tools.entries[name].server; server == nil {
			l.Tools = append(l.Tools, name)
		} else {
			l.Tools, l.MoreTools = append(l.Tools, server.only...), l.MoreTools || server.only == nil
		}
	}
	byPath := map[string]*inspect.Layout{}
	for _, path := range sortedKeys(c.subflows) {
		byPath[path] = c.subflows[path].Layout()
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

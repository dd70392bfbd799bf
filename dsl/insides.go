package dsl

import (
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/nodes"
)

// The methods here make a compiler the inspect.Insides of its flow.

func (c *compiler) Knowledge() map[string]nodes.Retriever {
	bases := map[string]nodes.Retriever{}
	for name, base := range c.knowledge {
		bases[name] = base.retriever
	}
	return bases
}

func (c *compiler) Reranker(model string) nodes.Reranker {
	if entry := c.findModel(model); entry != nil {
		return entry
	}
	return nil
}

func (c *compiler) Query(knowledge string) nodes.Query {
	scratch := *c // a copy takes any findings
	c, scratch.List = &scratch, nil
	for _, pair := range c.entries(c.root.Get("nodes"), "") {
		if from := pair.Value.Get("from"); from == nil || from.Text != knowledge {
			continue
		}
		spec, n := c.findSpec(pair)
		s := c.section("", n, pair.Key.Pos, grammar.Node(spec), c.constants)
		query := nodes.Query{Expand: map[string][]string{}}
		if model, given := s.Constant("rerank").(string); given {
			query.Reranker = c.Reranker(model)
		}
		synonyms, _ := s.static("expand").(map[string]any)
		for word, list := range synonyms {
			others, _ := value.Elements(list)
			for _, other := range others {
				query.Expand[word] = append(query.Expand[word], value.Text(other))
			}
		}
		return query
	}
	return nodes.Query{}
}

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

// flowOf returns the flow that a node runs, or nil.
func (c *compiler) flowOf(node string) *compiler {
	if file := c.root.Get("nodes").Get(node).Get("file"); file != nil {
		return c.subflows[c.path(file.Text)]
	}
	return nil
}

package dsl

import (
	"slices"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// The exported methods of a compiler implement inspect.Flow.

func (c *compiler) Files() []string { return c.files }

func (c *compiler) Knowledge() map[string]nodes.Retriever {
	bases := map[string]nodes.Retriever{}
	for name, base := range c.knowledge {
		bases[name] = base.retriever
	}
	return bases
}

func (c *compiler) Embedder(model string) nodes.Embedder {
	if entry := c.findModel(model); entry != nil {
		return entry
	}
	return nil
}

func (c *compiler) Reranker(model string) nodes.Reranker {
	if entry := c.findModel(model); entry != nil {
		return entry
	}
	return nil
}

func (c *compiler) Query(knowledge string) nodes.Query {
	i := slices.IndexFunc(c.references, func(r inspect.Reference) bool {
		return r.Kind == inspect.Knowledge && r.Name == knowledge && r.Node != ""
	})
	if i < 0 {
		return nodes.Query{}
	}
	decl := c.decls[slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == c.references[i].Node })]
	scratch := *c // reading the options again must not add findings to the flow
	scratch.List, scratch.references = nil, nil
	s := scratch.section("", decl.options, decl.pos, grammar.Node(decl.spec), c.constants)
	query := nodes.Query{Expand: map[string][]string{}}
	if model, given := s.Constant("rerank").(string); given {
		query.Reranker = c.Reranker(model)
	}
	synonyms, _ := s.static("expand").(map[string]any)
	for word, list := range synonyms {
		others, _ := value.Elements(list)
		query.Expand[word] = lists.Map(others, value.Text)
	}
	return query
}

func (c *compiler) Layout() *inspect.Layout {
	line := func(part check.Part) int { return part.Pos.Line }
	l := &inspect.Layout{
		Path: c.source.Path, Graph: c.graph, ByNode: map[string]*inspect.Layout{},
		NodeLines: lists.Map(c.outline.Nodes, line), EdgeLines: lists.Map(c.outline.Edges, line), InterceptLines: lists.Map(c.outline.Intercepts, line),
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
		child := c.subflows[path].Layout()
		byPath[path], l.Subflows = child, append(l.Subflows, child)
		l.Tools, l.MoreTools = append(l.Tools, child.Tools...), l.MoreTools || child.MoreTools
	}
	for _, r := range c.references {
		if r.Kind == inspect.Subflow && r.Node != "" {
			l.ByNode[r.Node] = byPath[r.Name]
		}
	}
	return l
}

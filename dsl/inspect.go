package dsl

import (
	"cmp"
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
		if base.unopened == nil {
			bases[name] = base.retriever
		}
	}
	return bases
}

func (c *compiler) Embedder(model string) nodes.Embedder {
	if entry := c.findModel(model); entry != nil {
		return entry.embedder()
	}
	return nil
}

func (c *compiler) Reranker(model string) nodes.Reranker {
	if entry := c.findModel(model); entry != nil {
		return entry
	}
	return nil
}

func (c *compiler) ChatModel(name string) (nodes.Model, error) {
	entry := c.findModel(name)
	if entry == nil {
		entry = missingDefault(c.source.Path)
	}
	return entry, entry.ready()
}

func (c *compiler) ModelsReady() error {
	return cmp.Or(lists.Map(c.usedModels, (*modelEntry).ready)...)
}

func (c *compiler) Query(knowledge string) nodes.Query {
	i := slices.IndexFunc(c.references, func(r reference) bool {
		return r.kind == inspect.Knowledge && r.name == knowledge && r.node != ""
	})
	if i < 0 {
		return nodes.Query{}
	}
	decl := c.decls[slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == c.references[i].node })]
	s := c.scratch().section("", decl.options, decl.pos, grammar.Node(decl.spec), c.constants)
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
		Path: c.source.Path, Graph: c.graph, Names: c, Models: sortedKeys(c.models), ByNode: map[string]*inspect.Layout{},
		NodeLines: lists.Map(c.outline.Nodes, line), EdgeLines: lists.Map(c.outline.Edges, line), InterceptLines: lists.Map(c.outline.Intercepts, line),
	}
	for _, name := range sortedKeys(c.tools.entries) {
		e, entry := c.tools.entries[name], inspect.ToolEntry{Name: name, Pos: c.declaredAt(inspect.Tool, name)}
		if e.server != nil {
			l.Tools, l.MoreTools = append(l.Tools, e.server.only...), l.MoreTools || e.server.only == nil
			entry.IsServer, entry.Only = true, e.server.only
		} else if e.members == nil {
			l.Tools = append(l.Tools, name)
		}
		l.Entries = append(l.Entries, entry)
	}
	byPath := map[string]*inspect.Layout{}
	for _, path := range sortedKeys(c.subflows) {
		child := c.subflows[path].Layout()
		byPath[child.Path], l.Subflows = child, append(l.Subflows, child)
		l.Tools, l.MoreTools = append(l.Tools, child.Tools...), l.MoreTools || child.MoreTools
		l.Entries = append(l.Entries, child.Entries...)
	}
	for _, r := range c.references {
		if r.kind == inspect.File && r.node != "" {
			l.ByNode[r.node] = byPath[r.name]
		}
	}
	return l
}

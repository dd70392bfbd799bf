package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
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
	i := slices.IndexFunc(c.references, func(r inspect.Reference) bool {
		return r.Kind == inspect.Knowledge && r.Name == knowledge && r.Node != ""
	})
	if i < 0 {
		return nodes.Query{}
	}
	decl := c.decls[slices.IndexFunc(c.decls, func(d nodeDecl) bool { return d.name == c.references[i].Node })]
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
		Path: c.source.Path, Graph: c.graph, Models: sortedKeys(c.models), ByNode: map[string]*inspect.Layout{},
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
		if r.Kind == inspect.Subflow && r.Node != "" {
			l.ByNode[r.Node] = byPath[r.Name]
		}
	}
	return l
}

// declaredUnder is the top-level key for each kind of name.
var declaredUnder = [...]string{
	inspect.Field: "state", inspect.Var: "vars", inspect.Node: "nodes", inspect.Model: "models", inspect.Knowledge: "knowledge", inspect.Tool: "tools",
	inspect.Type: "types",
}

// declaredAt returns the place of a declaration, or the zero Pos if the files have none.
func (c *compiler) declaredAt(kind inspect.Kind, name string) diag.Pos {
	if kind == inspect.Subflow {
		return fileStart(name)
	}
	if kind == inspect.Model && c.parent != nil && c.findModel(name) != c.models[name] {
		return c.parent.declaredAt(kind, name)
	}
	if key := c.declared[declaredUnder[kind]].Key(name); key != nil {
		return key.Pos
	}
	return diag.Pos{}
}

// refer adds a use of one of the flow's names to the table of resolved names.
func (s *section) refer(kind inspect.Kind, name string, use diag.Pos) {
	s.addReference(kind, name, use, s.c.declaredAt(kind, name))
}

func (s *section) addReference(kind inspect.Kind, name string, use, declaration diag.Pos) {
	if n := len(s.c.references); n == cap(s.c.references) {
		s.c.references = slices.Grow(s.c.references, n+32) // append grows a long slice by only a quarter, and so copies far more
	}
	s.c.references = append(s.c.references, inspect.Reference{Kind: kind, Name: name, Node: s.owner.node, Use: use, Implicit: use == s.at, Declaration: declaration})
}

// referToEntry records n, if its option names a model or a knowledge base that exists.
func (s *section) referToEntry(option *nodes.Option, n *syntax.Node) {
	switch _, isKnowledge := s.c.knowledge[n.Text]; {
	case option.Kind == nodes.ModelName && s.c.findModel(n.Text) != nil:
		s.refer(inspect.Model, n.Text, n.Pos)
	case option.Kind == nodes.KnowledgeName && isKnowledge:
		s.refer(inspect.Knowledge, n.Text, n.Pos)
	}
}

// referToRead records the field, var or node that an expression in n reads.
func (s *section) referToRead(n *syntax.Node, read exprs.Read) {
	kind, name, from := inspect.Field, read.Field, read.Offset+len(read.Root)
	switch {
	case read.Root == "vars":
		kind = inspect.Var
	case read.Root == "run" && read.Field == "visits":
		kind, name, from = inspect.Node, read.Member, read.Offset+read.Length
	case read.Root != "state":
		return
	}
	if at := s.c.declaredAt(kind, name); at.Line > 0 {
		s.addReference(kind, name, n.Span(from+max(strings.Index(n.Text[from:], name), 0), len(name)), at)
	}
}

// referToSubflowField records n, if it names a field of the component's subflow.
func (s *section) referToSubflowField(n *syntax.Node) {
	if child := s.owner.subflow; child != nil {
		if at := child.declaredAt(inspect.Field, n.Text); at.Line > 0 {
			s.addReference(inspect.Field, n.Text, n.Pos, at)
		}
	}
}

// References drops repeats, since an option may be read more than once, and a
// subflow is compiled once for each caller.
func (c *compiler) References() []inspect.Reference {
	all := slices.Clone(c.references)
	for _, path := range sortedKeys(c.subflows) {
		all = append(all, c.subflows[path].References()...)
	}
	compare := func(a, b inspect.Reference) int {
		return cmp.Or(diag.Compare(a.Use, b.Use), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), diag.Compare(a.Declaration, b.Declaration))
	}
	slices.SortStableFunc(all, compare)
	return slices.CompactFunc(all, func(a, b inspect.Reference) bool { return compare(a, b) == 0 })
}

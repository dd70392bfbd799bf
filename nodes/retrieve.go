package nodes

import (
	"cmp"
	"context"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

const (
	defaultPassages = 4
	defaultFacts    = 50
)

func retrieveSpec() Spec {
	return Spec{
		Type:    "retrieve",
		Summary: "Searches a knowledge base or long-term memory.",
		Description: "Scores lie in 0..1 and mean the same from query to query, so `min_score` can stand for \"I don't know\".\n\n" +
			"From knowledge with no `query`, a follow-up such as \"How long does that take?\" is searched for with the subject of the conversation.\n\n" +
			"From `memory` there is no default query: without one the node loads the newest facts, and leaves turns out. " +
			"A search finds facts and turns, and a turn comes with the one before and the one after it.",
		Options: []Option{
			{Name: "from", Kind: KnowledgeName, Required: true, Description: "An entry of `knowledge`, or `memory`."},
			{
				Name: "into", Kind: WriteField, Required: true, MustBeRead: true, Accepts: []value.Kind{value.Documents, value.Memories, value.List},
				Description: "A `documents` field, or from `memory` a `memories` field.",
			},
			{Name: "query", Kind: Text, Description: "What to look for. In knowledge, by default the user's message, as a part of its conversation."},
			rewriteOption,
			{
				Name: "top_k", Kind: Setting, Type: intType, Min: new(1.0),
				Description: "The most results: by default 4 from knowledge, 10 from a search of memory, and 50 facts without a query.",
			},
			{Name: "min_score", Kind: Setting, Type: numberType, Min: new(0.0), Max: new(1.0), Description: "The least score of a result."},
			{
				Name: "expand", Kind: Setting, Type: value.MapOf(value.ListOf(stringType)),
				Description: "Synonyms: a word or phrase of the query, and what else may stand for it.",
			},
			whereOption,
			{Name: "rerank", Kind: ModelName, Description: "An entry of `models` that orders and scores the best results."},
			{Name: "kinds", Kind: Setting, Type: value.ListOf(stringType), Description: "From `memory`: only records of these kinds."},
			namespaceOption,
		},
		Category:   engine.CategoryRetrieval,
		InRequests: []string{"from", "query", "rewrite", "kinds", "namespace"},
		Example: `version: 1
state:
  facts: {type: memories, scope: run}
nodes:
  recall:
    type: retrieve
    from: memory
    into: facts
  tell:
    type: reply
    text: |
      I remember:
      ${state.facts}
edges:
  - from: START
    to: recall
  - from: recall
    to: tell
`,
		Build: buildRetrieve,
	}
}

type retrieveNode struct {
	into                          Field
	query, topK, minScore, expand Template
	reranker                      Reranker

	from      string
	retriever Retriever
	usesModel bool
	where     filter
	rewriter  Model

	namespace, kinds Template
	embedder         Embedder
}

func buildRetrieve(b Builder) engine.Action {
	n := &retrieveNode{into: b.Field("into"), query: b.Template("query"), topK: b.Template("top_k")}
	n.from, _ = b.Constant("from").(string)
	if n.from != memoryName || b.Has("query") {
		n.minScore, n.expand, n.reranker = b.Template("min_score"), b.Template("expand"), b.Reranker("rerank")
	}
	if n.from != memoryName {
		if n.retriever, n.usesModel = b.Retriever("from"); n.retriever != nil {
			checkRecordField(b, n.into, value.Documents)
		}
		if !b.Has("query") && b.HasConversation() {
			n.rewriter = b.Model("rewrite")
		}
		n.where = buildFilter(b)
		return n.searchKnowledge
	}
	checkRecordField(b, n.into, value.Memories)
	anyKind := !b.Has("kinds") // with kinds, which records are read is not known before the run
	n.namespace, n.kinds = b.Namespace("namespace", MemoryUse{Facts: anyKind, Turns: anyKind && b.Has("query")}), b.Template("kinds")
	if b.Has("query") {
		n.embedder = b.Embedder(memoryName)
	}
	return n.searchMemory
}

// checkRecordField reports an into that cannot hold a list of records of this kind.
func checkRecordField(b Builder, into Field, kind value.Kind) {
	element, _ := value.Type{Kind: kind}.Element()
	gathers := into.Element && string(into.Type.Schema()) == string(element.Schema())
	if into.Name != "" && into.Type.Kind != kind && !gathers {
		b.Errorf("into", "type-mismatch", "this node gives %s, which the field %q cannot hold; declare it as %s", kind, into.Name, kind)
	}
}

func (n *retrieveNode) compose(task *engine.Task, topK int) (Query, error) {
	e := evaluator{env: task}
	q := Query{Text: task.Input(), TopK: cmp.Or(eval[int](&e, n.topK), topK), MinScore: eval[float64](&e, n.minScore), Reranker: n.reranker}
	if n.query != nil {
		q.Text = eval[string](&e, n.query)
	}
	if expand := eval[map[string]any](&e, n.expand); len(expand) > 0 {
		q.Expand = make(map[string][]string, len(expand))
		for phrase, others := range expand {
			list, _ := others.([]any)
			q.Expand[phrase] = texts(list)
		}
	}
	return q, e.err
}

func (n *retrieveNode) searchKnowledge(ctx context.Context, task *engine.Task) error {
	query, err := n.compose(task, defaultPassages)
	if err == nil {
		query.Where, err = n.where.eval(task)
	}
	if err != nil {
		return err
	}
	search := n.searchAlone
	if n.query == nil {
		search = n.searchInConversation
	}
	found, err := search(ctx, task, query)
	if err != nil {
		return err
	}
	return n.into.Write(task, found)
}

func (n *retrieveNode) searchAlone(ctx context.Context, task *engine.Task, query Query) (any, error) {
	return task.Do(ctx, n.request(query, queryValue(query)), func(ctx context.Context, _ engine.Call) (engine.Response, error) {
		documents, err := n.retriever.Retrieve(ctx, query)
		return engine.Response{Value: documents}, err
	})
}

func (n *retrieveNode) request(query Query, body map[string]any) engine.Request {
	return engine.Request{Kind: queryCallKind(query, n.usesModel), Name: n.from, Body: body}
}

func (n *retrieveNode) searchMemory(ctx context.Context, task *engine.Task) error {
	topK := memory.DefaultHits
	if n.query == nil {
		topK = defaultFacts
	}
	query, err := n.compose(task, topK)
	e := evaluator{env: task, err: err}
	kinds := texts(eval[[]any](&e, n.kinds))
	if e.err != nil {
		return e.err
	}
	mem, err := openMemory(task, n.namespace)
	if err != nil {
		return err
	}
	var found []value.Memory
	if n.query == nil {
		found, err = mem.list(ctx, memory.Filter{Kinds: kinds, NoTurns: true, Limit: query.TopK})
	} else {
		found, err = mem.search(ctx, query, memory.Filter{Kinds: kinds}, n.embedder)
	}
	if err != nil {
		return err
	}
	return n.into.Write(task, found)
}

func queryCallKind(q Query, embeds bool) engine.CallKind {
	if embeds || q.Reranker != nil {
		return engine.SearchCall
	}
	return engine.ReadCall
}

// queryValue returns what identifies a query in the journal.
func queryValue(q Query) map[string]any {
	body := map[string]any{"query": q.Text, "top_k": q.TopK, "min_score": q.MinScore}
	if len(q.Expand) > 0 {
		expand := make(map[string]any, len(q.Expand))
		for phrase, others := range q.Expand {
			expand[phrase] = listOf(others)
		}
		body["expand"] = expand
	}
	if len(q.Where) > 0 {
		body["where"] = whereValue(q.Where)
	}
	if q.Reranker != nil {
		body["rerank"] = q.Reranker.Name()
	}
	return body
}

// A Retriever finds passages in a knowledge base. Its one method is
//
//	Retrieve(ctx context.Context, query Query) ([]value.Document, error)
//
// which returns the best passages first. Scores lie in 0..1 and mean the same
// from query to query.
type Retriever = searchapi.Retriever

// A Query is one search. Its fields are Text, TopK, MinScore, Expand (the
// synonyms of a word or phrase) and an optional Reranker.
type Query = searchapi.Query

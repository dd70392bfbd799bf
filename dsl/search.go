package dsl

import (
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

// Reranker returns the named entry of models for reranking, or nil.
func (f *Flow) Reranker(model string) nodes.Reranker {
	if entry := f.compiled.findModel(model); entry != nil {
		return entry
	}
	return nil
}

// Query returns the synonyms and the reranker of the first node that searches a
// knowledge base. Synonyms that depend on a run are left out.
func (f *Flow) Query(knowledge string) nodes.Query {
	c := *f.compiled // a copy takes any findings
	c.List = nil
	for _, pair := range c.entries(c.root.Get("nodes"), "") {
		if from := pair.Value.Get("from"); from == nil || from.Text != knowledge {
			continue
		}
		spec, n := c.findSpec(pair)
		s := c.section("", n, pair.Key.Pos, optionsOf(spec), c.constants)
		query := nodes.Query{Expand: map[string][]string{}}
		if model, given := s.Constant("rerank").(string); given {
			query.Reranker = f.Reranker(model)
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

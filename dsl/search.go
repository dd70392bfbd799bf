package dsl

import (
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/grammar"
	"github.com/graphrun/graphrun/nodes"
)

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

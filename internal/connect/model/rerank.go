package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
)

// The scale of a reranker's scores. Hosted services send probabilities, and
// llama.cpp sends whatever the model gives, which is usually a logit.
const (
	scaleUnknown    int32 = iota
	scaleNeedsProbe       // the server is llama.cpp, and its scores so far were all in 0..1
	scaleProbability
	scaleLogit
)

type ranking struct {
	Index     int
	Relevance *float64 `json:"relevance_score"`
	Score     *float64
}

// rankings is a response of Cohere, Jina, vLLM or llama.cpp (results), of
// Voyage (data), or a bare list.
type rankings struct {
	Error         json.RawMessage
	Results, Data []ranking
}

func (r *rankings) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, &r.Results)
	}
	type plain rankings
	return json.Unmarshal(data, (*plain)(r))
}

// Rerank returns a score in 0..1 for each text, in order.
func (c *Client) Rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	return keptSearch(ctx, c, query, texts, func(ctx context.Context) ([]float64, error) { return c.probabilities(ctx, query, texts) })
}

func (c *Client) probabilities(ctx context.Context, query string, texts []string) ([]float64, error) {
	if c.provider.name == providerAnthropic {
		return nil, c.publicError(failf("anthropic has no rerank models"))
	}
	scores, err := c.rawScores(ctx, query, texts)
	if err != nil {
		return nil, err
	}
	// Logits can all fall in 0..1 by chance. An unrelated pair settles it, since its logit is far below 0.
	if c.scale.Load() == scaleNeedsProbe {
		if _, err := c.rawScores(ctx, "What is the capital of France?", []string{"Knead the dough for ten minutes."}); err != nil {
			return nil, err
		}
		c.scale.CompareAndSwap(scaleNeedsProbe, scaleProbability)
	}
	logits := c.scale.Load() == scaleLogit
	for i, score := range scores {
		if logits {
			score = 1 / (1 + math.Exp(-score))
		}
		scores[i] = min(max(score, 0), 1)
	}
	return scores, nil
}

func (c *Client) rawScores(ctx context.Context, query string, texts []string) ([]float64, error) {
	scores, err := inBatches(ctx, c, texts, func(batch []string) ([]float64, error) { return c.rerank(ctx, query, batch) })
	const rounding = 1e-3
	if slices.ContainsFunc(scores, func(score float64) bool { return score < -rounding || score > 1+rounding }) {
		c.scale.Store(scaleLogit)
	}
	return scores, err
}

func (c *Client) rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	var response rankings
	header, err := c.postBatch(ctx, "rerank", members{"query": query, "documents": texts}, texts, &response)
	if header.Get("Server") == "llama.cpp" {
		c.scale.CompareAndSwap(scaleUnknown, scaleNeedsProbe)
	}
	if err != nil {
		return nil, err
	} else if present(response.Error) {
		return nil, reportedFailure(response.Error)
	}
	results := slices.Concat(response.Results, response.Data)
	if slices.ContainsFunc(results, func(r ranking) bool { return r.Relevance == nil && r.Score == nil }) {
		return nil, failf("the server sent a result without a score")
	}
	return inOrder(results, len(texts), func(r ranking) (int, float64) { return r.Index, *cmp.Or(r.Relevance, r.Score) })
}

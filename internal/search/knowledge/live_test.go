package knowledge

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

func liveModel(t *testing.T, variable string) *model.Client {
	client, err := model.New(model.Config{Model: "openai/local", BaseURL: setting(t, variable)})
	must(t, err)
	return client
}

// remembering asks its model about each text once, as the modes share them.
type remembering struct {
	modelapi.Embedder
	vectors map[string][]float32
}

func (r remembering) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	unknown := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return r.vectors[text] != nil })
	for batch := range slices.Chunk(unknown, embedBatch) {
		vectors, err := r.Embedder.Embed(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, text := range batch {
			r.vectors[text] = vectors[i]
		}
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = r.vectors[text]
	}
	return vectors, nil
}

// byCosine ranks the chunks of an indexed Base by their vectors alone.
type byCosine struct{ base *Base }

func (b byCosine) Retrieve(ctx context.Context, query searchapi.Query) (hits []value.Document, err error) {
	texts, chunks := []string{query.Text}, b.base.current.Keywords
	if err := eachChunk(ctx, chunks, 0, chunks.Len, func(chunk value.Document) {
		hits, texts = append(hits, chunk), append(texts, rank.ModelText(chunk))
	}); err != nil {
		return nil, err
	}
	vectors, err := b.base.config.Embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	for i := range hits {
		hits[i].Score = float64(vector.Dot(vectors[0], vectors[i+1]))
	}
	slices.SortStableFunc(hits, func(a, b value.Document) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:query.TopK], nil
}

func TestQualityWithVectors(t *testing.T) {
	embedder := remembering{liveModel(t, "GRAPHRUN_TEST_MULTILINGUAL_URL"), map[string][]float32{}}
	compare := func(label, corpus, queries string) (keywords, vectors, hybrid figures) {
		cases, base := casesOf(t, queries, "queries", "unanswerable"), corpusOf(t, corpus, embedder)
		_, err := base.Index(t.Context(), nil)
		must(t, err)
		return measure(t, label+" keywords", corpusOf(t, corpus, nil), searchapi.Query{}, cases),
			measure(t, label+" vectors", byCosine{base}, searchapi.Query{}, cases),
			measure(t, label+" hybrid", base, searchapi.Query{}, cases)
	}
	for _, set := range dataSets {
		keywords, vectors, hybrid := compare(set, set, set)
		if hybrid.at3 < max(keywords.at3, vectors.at3)-0.5 || hybrid.keeps < 92 || hybrid.refuses < 80 {
			t.Errorf("%s: hybrid search is worse than its better half", set)
		}
	}
	if keywords, vectors, hybrid := compare("en to zh", "xquad-zh", "xquad-en"); hybrid.at3 < max(vectors.at3-2, keywords.at3+20) {
		t.Error("English questions do not find the Chinese paragraphs")
	}
}

// Reranking is slow on a CPU, so it gets every fifth query.
func TestQualityWithAReranker(t *testing.T) {
	like := searchapi.Query{Reranker: liveModel(t, "GRAPHRUN_TEST_RERANK_URL")}
	var cases []Case
	for five := range slices.Chunk(casesOf(t, "xquad-en", "queries", "unanswerable"), 5) {
		cases = append(cases, five[0])
	}
	base := corpusOf(t, "xquad-en", nil)
	plain, reranked := measure(t, "keywords", base, searchapi.Query{}, cases), measure(t, "reranked", base, like, cases)
	if reranked.at1 < plain.at1-2 || reranked.at3 < 98 {
		t.Error("reranking makes the hits worse")
	}
}

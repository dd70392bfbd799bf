package knowledge

import (
	"cmp"
	"context"
	"flag"
	"slices"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

func liveModel(t testing.TB, variable string) *model.Client {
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

const (
	english      = "GRAPHRUN_TEST_EMBED_URL"
	multilingual = "GRAPHRUN_TEST_MULTILINGUAL_URL"
)

// A trial is a model on a corpus, with the least figures that it must reach
// besides the recall of its better half.
type trial struct {
	label, model, corpus, queries string
	least                         figures
}

// The English model's vectors say little of German, and next to nothing of Chinese and Russian.
var trials = []trial{
	{"covid-faq, English model", english, "covid-faq", "covid-faq", figures{at3: 92, finds: 85, refuses: 90}},
	{"xquad-en, English model", english, "xquad-en", "xquad-en", figures{keeps: 95, refuses: 85}},
	{"xquad-zh, English model", english, "xquad-zh", "xquad-zh", figures{keeps: 92, refuses: 85}},
	{"cmrc, English model", english, "cmrc", "cmrc", figures{keeps: 95, refuses: 75}},
	{"xquad-de, English model", english, "xquad-de", "xquad-de", figures{keeps: 88, refuses: 85}},
	{"xquad-ru, English model", english, "xquad-ru", "xquad-ru", figures{keeps: 88, refuses: 85}},
	{"xquad-en, multilingual", multilingual, "xquad-en", "xquad-en", figures{keeps: 95, refuses: 85}},
	{"xquad-zh, multilingual", multilingual, "xquad-zh", "xquad-zh", figures{keeps: 92, refuses: 85}},
	{"cmrc, multilingual", multilingual, "cmrc", "cmrc", figures{keeps: 95, refuses: 75}},
	{"xquad-de, multilingual", multilingual, "xquad-de", "xquad-de", figures{keeps: 92, refuses: 85}},
	{"xquad-ru, multilingual", multilingual, "xquad-ru", "xquad-ru", figures{keeps: 92, refuses: 85}},
	{"en to zh, multilingual", multilingual, "xquad-zh", "xquad-en", figures{keeps: 80, refuses: 80}},
}

var everyPair = flag.Bool("every", false, "measure every set with every model, which takes minutes more")

// models holds a remembering model for each variable.
type models map[string]remembering

// prepare indexes a trial's corpus, and returns its cases and what they reach by vectors alone.
func (m models) prepare(t testing.TB, tr trial) (base *Base, cases []Case, vectors figures) {
	if m[tr.model].Embedder == nil {
		m[tr.model] = remembering{liveModel(t, tr.model), map[string][]float32{}}
	}
	base, cases = corpusOf(t, tr.corpus, m[tr.model]), casesOf(t, tr.queries, "queries", "unanswerable")
	_, err := base.Index(t.Context(), nil)
	must(t, err)
	_, err = m[tr.model].Embed(t.Context(), lists.Map(cases, func(c Case) string { return c.Text })) // in batches
	must(t, err)
	return base, cases, figuresOf(t, byCosine{base}, searchapi.Query{}, cases)
}

func TestQualityWithVectors(t *testing.T) {
	m := models{}
	for _, tr := range trials {
		if !*everyPair && tr.model == english && slices.Contains([]string{"cmrc", "xquad-de", "xquad-ru"}, tr.corpus) {
			continue // xquad-zh already shows a model that does not know the language
		}
		base, cases, vectors := m.prepare(t, tr)
		words := figuresOf(t, corpusOf(t, tr.corpus, nil), searchapi.Query{}, cases)
		both := measure(t, tr.label, base, searchapi.Query{}, cases)
		t.Logf("%32s recall@3 by words %.1f, by vectors %.1f", "", words.at3, vectors.at3)
		if tr.least.at3 = max(tr.least.at3, words.at3-1, vectors.at3-1); both.shortfall(tr.least) > 0 {
			t.Errorf("%s: want at least %v", tr.label, tr.least)
		}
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

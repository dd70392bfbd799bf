package knowledge

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tmc/langchaingo/schema"
	"github.com/tmc/langchaingo/vectorstores"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

func idsOf(hits []value.Document) string {
	var ids []string
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return strings.Join(ids, " ")
}

// rerankFunc scores each text alone.
type rerankFunc func(text string) float64

func (rerankFunc) Name() string { return "test/rerank" }

func (f rerankFunc) Rerank(_ context.Context, _ string, texts []string) (scores []float64, _ error) {
	for _, text := range texts {
		scores = append(scores, f(text))
	}
	return scores, nil
}

func TestQueries(t *testing.T) {
	base := open(t, library(t, manyRecords(300)))
	likesNine := rerankFunc(func(text string) float64 { return 0.1 + 0.8*float64(strings.Count(text, "record9")) })
	for name, c := range map[string]struct {
		query searchapi.Query
		want  string
	}{
		"ties keep the order of the file": {searchapi.Query{Text: "common"}, "r0 r1 r2 r3"},
		"a rare word leads":               {searchapi.Query{Text: "common record250", TopK: 2}, "r250 r0"},
		"min_score cuts":                  {searchapi.Query{Text: "common record250", MinScore: 0.4}, "r250"},
		"an empty query finds nothing":    {searchapi.Query{Text: " "}, ""},
		"so do stop words":                {searchapi.Query{Text: "what is the?"}, ""},
		"a huge top_k is fine":            {searchapi.Query{Text: "record5", TopK: math.MaxInt}, "r5"},
		"a synonym counts in full":        {searchapi.Query{Text: "lucky number", MinScore: 0.8, Expand: map[string][]string{"Lucky numbers": {"record7"}}}, "r7"},
		"a reranker reorders":             {searchapi.Query{Text: "common", TopK: 2, Reranker: likesNine}, "r9 r0"},
		"and its score meets min_score":   {searchapi.Query{Text: "common zebra", MinScore: 0.5, Reranker: likesNine}, "r9"},
	} {
		if got := idsOf(search(t, base, c.query)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestVectorsFindWhatKeywordsCannot(t *testing.T) {
	config := library(t, pets)
	expect(t, open(t, config), "猫", "")
	config.Embedder = newWordModel()
	base := open(t, config)
	for range 3 { // from the file, into memory, and from memory
		expect(t, base, "猫", "cat.md")
	}
	expect(t, base, "barking", "dog.md")
	expect(t, base, "submarine", "")
}

func TestASearchAfterCloseOpensAgain(t *testing.T) {
	base := open(t, library(t, pets))
	expect(t, base, "hoots", "owl.md")
	must(t, base.Close())
	expect(t, base, "hoots", "owl.md")
}

func TestMatchesMarksTheWordsOfTheQuery(t *testing.T) {
	query := searchapi.Query{Text: "How do I return shoes? 怎么退货", Expand: map[string][]string{"shoe": {"boots"}}}
	text := "Returned ＢＯＯＴＳ, and how: 发货后可退货。"
	var got []string
	for _, span := range New(Config{}).Matches(query, text) {
		got = append(got, text[span.Start:span.End])
	}
	if diff := cmp.Diff([]string{"Returned", "ＢＯＯＴＳ", "退货"}, got); diff != "" {
		t.Error(diff)
	}
}

// cannedStore is a vector store that returns the same documents for every query.
type cannedStore struct {
	vectorstores.VectorStore
	documents []schema.Document
}

func (s cannedStore) SimilaritySearch(context.Context, string, int, ...vectorstores.Option) ([]schema.Document, error) {
	return s.documents, nil
}

func TestAVectorStoreKeepsTheContract(t *testing.T) {
	from := FromVectorStore(cannedStore{documents: []schema.Document{
		{PageContent: "low", Score: 0.1},
		{PageContent: "middle", Score: 0.5},
		{PageContent: "high", Score: 1.5, Metadata: map[string]any{"id": 7, "source": "a.md", "title": "A"}},
	}})
	hits, err := from.Retrieve(t.Context(), searchapi.Query{Text: "x", MinScore: 0.4})
	must(t, err)
	want := []value.Document{{ID: "7", Source: "a.md", Title: "A", Text: "high", Score: 1}, {Text: "middle", Score: 0.5}}
	if diff := cmp.Diff(want, hits); diff != "" {
		t.Error(diff)
	}
}

func TestEvaluateCountsRecallAndThresholds(t *testing.T) {
	from := FromVectorStore(cannedStore{documents: []schema.Document{
		{Score: 0.75, Metadata: map[string]any{"id": "a~2"}},
		{Score: 0.25, Metadata: map[string]any{"id": "b.md#L1", "source": "b.md"}},
	}})
	cases, err := ReadCases("q", strings.NewReader("\ufeff"+`{"text": "1", "relevant": ["a", "z"]}`+"\r\n\n"+`{"text": "2", "relevant": ["b.md"]}`+"\n"+`{"text": "3"}`))
	must(t, err)
	got, err := Evaluate(t.Context(), from, searchapi.Query{TopK: 3, MinScore: 0.9}, cases)
	must(t, err)
	got.Thresholds = []Threshold{got.Thresholds[1], got.Thresholds[3], got.Thresholds[7]}
	want := Evaluation{2, 1, []Recall{{1, 0.25}, {3, 0.75}}, []Threshold{{0.2, 1, 1, 0}, {0.4, 1, 0.5, 0}, {0.8, 0, 0, 1}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReadCasesNamesTheBadLine(t *testing.T) {
	for input, want := range map[string]string{
		"":                               "q: holds no queries",
		"\n{":                            "q:2: want {",
		`{"query": "x"}`:                 `q:1: the query has no "text"`,
		`{"text": "x", "relevant": "a"}`: "q:1: want {",
	} {
		if _, err := ReadCases("q", strings.NewReader(input)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", input, err, want)
		}
	}
}

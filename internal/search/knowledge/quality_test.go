package knowledge

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

var dataSets = []string{"xquad-en", "xquad-zh", "cmrc"}

func setting(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv(name) == "" {
		t.Skip(name + " is not set")
	}
	return os.Getenv(name)
}

func dataDir(t testing.TB, set string) string {
	return filepath.Join(setting(t, "GRAPHRUN_TEST_DATA"), "retrieval", set)
}

func casesOf(t testing.TB, set string, files ...string) []Case {
	t.Helper()
	var all []Case
	for _, name := range files {
		in, err := os.Open(filepath.Join(dataDir(t, set), name+".jsonl"))
		must(t, err)
		cases, err := ReadCases(name, in)
		must(t, err)
		must(t, in.Close())
		all = append(all, cases...)
	}
	return all
}

func corpusOf(t testing.TB, set string, model modelapi.Embedder) *Base {
	return open(t, Config{Dir: dataDir(t, set), Files: paths("corpus.jsonl"), Embedder: model})
}

type figures struct{ at1, at3, keeps, refuses float64 }

func measure(t *testing.T, label string, from searchapi.Retriever, like searchapi.Query, cases []Case) figures {
	t.Helper()
	like.TopK = 3
	e, err := Evaluate(t.Context(), from, like, cases)
	must(t, err)
	at := e.Thresholds[3]
	f := figures{100 * e.Recall[0].Share, 100 * e.Recall[1].Share, 100 * at.Keeps, 100 * at.Refuses}
	t.Logf("%-28s recall@1 %5.1f  @3 %5.1f  at %.1f keeps %5.1f refuses %5.1f", label, f.at1, f.at3, at.MinScore, f.keeps, f.refuses)
	return f
}

func TestQualityOfKeywords(t *testing.T) {
	for _, set := range dataSets {
		f := measure(t, set, corpusOf(t, set, nil), searchapi.Query{}, casesOf(t, set, "queries", "unanswerable"))
		if f.at3 < 99 || f.keeps < 92 || f.refuses < 80 {
			t.Errorf("%s: want recall@3 of 99, 92 kept and 80 refused", set)
		}
	}
}

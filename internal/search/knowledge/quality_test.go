package knowledge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A dataSet is a corpus with its language, and the least figures that it must reach by words.
type dataSet struct {
	name, language string
	least          figures
}

var dataSets = []dataSet{
	{"covid-faq", "", figures{at3: 70, refuses: 90}},
	{"xquad-en", "", figures{at3: 99, keeps: 95.2, refuses: 95.6}},
	{"xquad-zh", "", figures{at3: 98.8, keeps: 93.3, refuses: 95.6}},
	{"cmrc", "", figures{at3: 98.9, keeps: 98.2, refuses: 82.7}},
	{"xquad-de", "de", figures{at3: 97, keeps: 88, refuses: 85}},
	{"xquad-ru", "ru", figures{at3: 97, keeps: 88, refuses: 85}},
}

func setNamed(name string) dataSet {
	return dataSets[slices.IndexFunc(dataSets, func(set dataSet) bool { return set.name == name })]
}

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
	language, err := terms.ParseLanguage(strings.Fields(setNamed(set).language)...)
	must(t, err)
	return open(t, Config{Dir: dataDir(t, set), Files: paths("corpus.jsonl"), Language: language, Embedder: model})
}

// figures are percentages. The last three are at a score of 0.4.
type figures struct{ at1, at3, keeps, finds, refuses float64 }

func (f figures) String() string {
	return fmt.Sprintf("recall@1 %5.1f  @3 %5.1f  keeps %5.1f  finds %5.1f  refuses %5.1f", f.at1, f.at3, f.keeps, f.finds, f.refuses)
}

// shortfall returns by how many points in all f is below least.
func (f figures) shortfall(least figures) float64 {
	return max(least.at3-f.at3, 0) + max(least.keeps-f.keeps, 0) + max(least.finds-f.finds, 0) + max(least.refuses-f.refuses, 0)
}

func figuresOf(t testing.TB, from searchapi.Retriever, like searchapi.Query, cases []Case) figures {
	t.Helper()
	like.TopK = 3
	e, err := Evaluate(t.Context(), from, like, cases)
	must(t, err)
	at := e.Thresholds[3]
	return figures{100 * e.Recall[0].Share, 100 * e.Recall[1].Share, 100 * at.Keeps, 100 * at.Finds, 100 * at.Refuses}
}

func measure(t *testing.T, label string, from searchapi.Retriever, like searchapi.Query, cases []Case) figures {
	t.Helper()
	f := figuresOf(t, from, like, cases)
	t.Logf("%-32s %v", label, f)
	return f
}

func TestQualityOfKeywords(t *testing.T) {
	for _, set := range dataSets {
		f := measure(t, set.name, corpusOf(t, set.name, nil), searchapi.Query{}, casesOf(t, set.name, "queries", "unanswerable"))
		if f.shortfall(set.least) > 0 {
			t.Errorf("%s: want at least %v", set.name, set.least)
		}
	}
}

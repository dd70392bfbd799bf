package knowledge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/search/searchapi"
	"github.com/graphrun/graphrun/internal/storage/postgres"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

func searchCold(b *testing.B, config Config, text string) {
	base := New(config)
	search(b, base, searchapi.Query{Text: text})
	must(b, base.Close())
}

func BenchmarkColdSmallFAQ(b *testing.B) {
	pages := map[string]string{}
	for i, entry := range shop[:10] {
		pages[fmt.Sprint(i, ".md")] = "# " + strings.Join(entry[:], "\n\n")
	}
	config := library(b, pages)
	settle(b, config)
	searchCold(b, config, "first")
	for b.Loop() {
		searchCold(b, config, "How do I return an item?")
	}
}

// generated returns a corpus from bench/search/compare.py, which runs the benchmarks below.
func generated(b *testing.B) (config Config, queries []string) {
	dir := setting(b, "GRAPHRUN_TEST_CORPUS")
	lines, err := os.ReadFile(filepath.Join(dir, "queries.txt"))
	must(b, err)
	return Config{Dir: dir, Files: paths("docs"), IndexDir: filepath.Join(dir, "index")}, strings.Split(string(lines), "\n")
}

func BenchmarkIndex(b *testing.B) {
	config, _ := generated(b)
	for b.Loop() {
		must(b, os.RemoveAll(config.IndexDir))
		searchCold(b, config, "")
	}
}

func BenchmarkColdQuery(b *testing.B) {
	config, queries := generated(b)
	searchCold(b, config, "")
	for i := 0; b.Loop(); i++ {
		searchCold(b, config, queries[i%len(queries)])
	}
}

// onePercent keeps every hundredth chunk of the corpus, which is the worst spread.
var onePercent = map[string][]string{"tenant": {"acme"}}

func BenchmarkQuery(b *testing.B)         { benchmarkQuery(b, nil) }
func BenchmarkFilteredQuery(b *testing.B) { benchmarkQuery(b, onePercent) }

func benchmarkQuery(b *testing.B, where map[string][]string) {
	config, queries := generated(b)
	base := open(b, config)
	search(b, base, searchapi.Query{})
	for i := 0; b.Loop(); i++ {
		search(b, base, searchapi.Query{Text: queries[i%len(queries)], Where: where})
	}
}

// instantModel makes vectors of 384 dimensions at next to no cost.
type instantModel struct{}

func (instantModel) Name() string { return "test/instant" }

func (instantModel) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		v := make([]float32, 384)
		for i := range v {
			v[i] = float32(text[i%len(text)]) / 5000
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

// The query of those below has no terms, so that only vectors are searched.

func BenchmarkColdVectorScan(b *testing.B) {
	config, _ := generated(b)
	config.Embedder = instantModel{}
	searchCold(b, config, "")
	for b.Loop() {
		searchCold(b, config, "the")
	}
}

func BenchmarkVectorScan(b *testing.B)         { benchmarkVectorScan(b, nil) }
func BenchmarkFilteredVectorScan(b *testing.B) { benchmarkVectorScan(b, onePercent) }

func benchmarkVectorScan(b *testing.B, where map[string][]string) {
	config, _ := generated(b)
	config.Embedder = instantModel{}
	base := open(b, config)
	for range 2 {
		search(b, base, searchapi.Query{Text: "the", Where: where})
	}
	for b.Loop() {
		search(b, base, searchapi.Query{Text: "the", Where: where})
	}
}

func BenchmarkSharedVectorScan(b *testing.B) {
	config, _ := generated(b)
	config.Embedder = instantModel{}
	db := postgres.Open(pgtest.URL(b))
	defer func() { must(b, db.Close()) }()
	shared := NewShared(config, db)
	_, err := shared.Index(b.Context(), nil)
	must(b, err)
	for name, where := range map[string]map[string][]string{"all": nil, "filtered": onePercent} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := shared.Retrieve(b.Context(), searchapi.Query{Text: "the", Where: where})
				must(b, err)
			}
		})
	}
}

package knowledge

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

var shelf = map[string]string{"cat.md": "# Food\n\ncats eat fish", "dog.md": "# Food\n\ndogs eat meat", "owl.md": "# Birds\n\n## Sleep\n\nowls sleep by day"}

func TestNothingIsEmbeddedTwice(t *testing.T) {
	onBothStores(t, func(t *testing.T, start func(Config) *searcher) {
		config := library(t, shelf)
		config.Owner, config.Embedder = "flow/faq", newWordModel()
		if got := indexWith(t, start(config)); got.Embedded != 3 || got.Headings != 2 {
			t.Errorf("at first: %+v", got)
		}
		for i, change := range []func(){
			func() { config.Files = paths("cat.md") },
			func() { config.Files = paths("*.md") },
			func() { config.ChunkSize = 300 },
			func() { config.Language, _ = terms.ParseLanguage("de") },
			func() { must(t, os.Remove(filepath.Join(config.Dir, "owl.md"))) },
			func() { must(t, os.Remove(filepath.Join(config.Dir, "dog.md"))) },
			func() {
				moved := filepath.Join(t.TempDir(), "moved")
				must(t, os.Rename(config.Dir, moved))
				config.Dir = moved
			},
			func() { write(t, config, "owl.md", shelf["owl.md"]) },
			func() { write(t, config, "dog.md", shelf["dog.md"]) },
		} {
			change()
			s := start(config)
			if got := indexWith(t, s); got.Embedded+got.Headings > 0 || !finds(t, s, "cats eat fish") {
				t.Errorf("after change %d: %+v", i, got)
			}
		}
		if spare := indexFiles(t, config, "spare*"); len(spare) > 0 {
			t.Errorf("all vectors are in use, yet there are %q", spare)
		}
		config.Embedder = modelapi.WithPrefixes(config.Embedder, "query: ", "")
		if got := indexWith(t, start(config)); got.Embedded != 0 {
			t.Errorf("with a prefix for queries: %+v", got)
		}
		config.Embedder = modelapi.WithPrefixes(newWordModel(), "query: ", "passage: ")
		if got := indexWith(t, start(config)); got.Embedded != 3 {
			t.Errorf("with a prefix for passages: %+v", got)
		}
	})
}

func TestSpareVectorsAndTextsAreRemovedInTime(t *testing.T) {
	config := (&signModel{}).addTo(library(t, shelf))
	config.Embedder = newWordModel()
	write(t, config, "a.png", sign(t, 1))
	indexed(t, config)
	must(t, os.Remove(filepath.Join(config.Dir, "a.png")))
	indexed(t, config)
	spare, texts, then := indexFiles(t, config, "spare*"), indexFiles(t, config, "*.ocr"), time.Now().Add(-spareLife-time.Hour)
	if len(spare) != 1 || len(texts) != 1 {
		t.Fatalf("kept %q and %q", spare, texts)
	}
	must(t, os.Rename(spare[0], filepath.Join(config.IndexDir, spareName(then, filepath.Base(spare[0])))))
	must(t, os.Chtimes(texts[0], then, then))
	indexed(t, config)
	if left := append(indexFiles(t, config, "spare*"), indexFiles(t, config, "*.ocr")...); len(left) > 0 {
		t.Errorf("left: %q", left)
	}
}

func TestSharedRemovesSpareVectorsAndTextsInTime(t *testing.T) {
	database := pgtest.URL(t)
	address, err := url.Parse(database)
	must(t, err)
	first := machine(t, database, map[string]string{"a.md": "Tea", "a.png": sign(t, 1)}, newWordModel())
	s := NewShared((&signModel{}).addTo(first.config), first.library)
	indexWith(t, &s.searcher)
	must(t, os.Remove(filepath.Join(s.config.Dir, "a.png")))
	indexWith(t, &s.searcher)
	write(t, s.config, "b.md", "Coffee")
	indexWith(t, &s.searcher)
	for _, table := range []string{"spare_embeddings set since", "index_texts set spare_since"} {
		if n := pgtest.Exec(t, fmt.Sprintf("update %s.%s = now() - interval '31 days'", address.Query().Get("schema"), table)); n != 1 {
			t.Fatalf("%s: %d rows", table, n)
		}
	}
	write(t, s.config, "c.md", "Milk")
	indexWith(t, &s.searcher)
	write(t, s.config, "a.png", sign(t, 1))
	if got := indexWith(t, &s.searcher); got.Embedded != 1 || got.Pictures != 1 {
		t.Errorf("a month later: %+v", got)
	}
}

func TestSharedRemovesAnIdleIndexOfOtherSettings(t *testing.T) {
	database := pgtest.URL(t)
	address, err := url.Parse(database)
	must(t, err)
	old := machine(t, database, shelf, nil)
	config := old.config
	config.ChunkSize = 300
	indexWith(t, &old.searcher)
	for _, want := range []int{2, 1} {
		indexWith(t, &NewShared(config, old.library).searcher)
		if n := pgtest.Exec(t, "update "+address.Query().Get("schema")+".indexes set used_at = now() - interval '8 days'"); int(n) != want {
			t.Errorf("%d indexes, want %d", n, want)
		}
	}
}

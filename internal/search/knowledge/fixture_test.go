package knowledge

import (
	"context"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/document"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func paths(names ...string) (patterns []document.Pattern) {
	for _, name := range names {
		patterns = append(patterns, document.Pattern{Path: name})
	}
	return patterns
}

func open(t testing.TB, config Config) *Base {
	base := New(config)
	t.Cleanup(func() { must(t, base.Close()) })
	return base
}

// library writes documents and returns a Config for them with an index on disk.
func library(t testing.TB, files map[string]string) Config {
	config := Config{Name: "faq", Dir: t.TempDir(), Files: paths("."), IndexDir: filepath.Join(t.TempDir(), "index")}
	for name, text := range files {
		write(t, config, name, text)
	}
	return config
}

func write(t testing.TB, config Config, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(config.Dir, name), []byte(text), 0o600))
}

func search(t testing.TB, base *Base, query searchapi.Query) []value.Document {
	t.Helper()
	hits, err := base.Retrieve(t.Context(), query)
	must(t, err)
	return hits
}

// sources searches as if enough time had passed for the files to be looked at again.
func sources(t testing.TB, base *Base, text string) string {
	t.Helper()
	base.nextListing = time.Time{}
	var list []string
	for _, hit := range search(t, base, searchapi.Query{Text: text, MinScore: 0.4}) {
		list = append(list, hit.Source)
	}
	return strings.Join(list, " ")
}

// wordModel embeds a text as a bag of its words, and knows that a 猫 is a cat.
type wordModel struct {
	name       string
	dimensions int
	failAfter  int // texts; 0 for never

	mu    sync.Mutex
	texts int
}

func newWordModel() *wordModel { return &wordModel{name: "test/words", dimensions: 256} }

var errOffline = errors.New("offline")

func (m *wordModel) Name() string { return m.name }

func (m *wordModel) Embed(_ context.Context, texts []string) ([][]float32, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failAfter > 0 && m.texts >= m.failAfter {
		return nil, errOffline
	}
	m.texts += len(texts)
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = make([]float32, m.dimensions)
		words := strings.Fields(strings.ReplaceAll(text, "猫", "cat"))
		for _, word := range words {
			vectors[i][int(crc32.ChecksumIEEE([]byte(word)))%m.dimensions] = float32(1 / math.Sqrt(float64(len(words))))
		}
	}
	return vectors, nil
}

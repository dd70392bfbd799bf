package knowledge

import (
	"context"
	"fmt"
	"testing"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/search/searchapi"
)

// padded lengthens its model's vectors, as a server does that is given another model.
type padded struct {
	modelapi.Embedder
	extra, texts int
}

func (p *padded) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	p.texts += len(texts)
	vectors, err := p.Embedder.Embed(ctx, texts)
	for i := range vectors {
		vectors[i] = append(vectors[i], make([]float32, p.extra)...)
	}
	return vectors, err
}

func TestAQueryIsEmbeddedOnceUnlessTheModelChanges(t *testing.T) {
	config, model := library(t, manyRecords(10)), &padded{Embedder: newWordModel()}
	config.Embedder = model
	base := open(t, config)
	search := func(text string, embedded int) {
		t.Helper()
		model.texts = 0
		if _, err := base.Retrieve(t.Context(), searchapi.Query{Text: text}); err != nil || embedded >= 0 && model.texts != embedded {
			t.Errorf("%q: embedded %d texts, want %d; error %v", text, model.texts, embedded, err)
		}
	}
	search("record7", 10+1)
	search("record7", 0)
	model.extra = 8
	search("record3", -1)
	search("record7", 1)
	for i := range maxQueryVectors {
		search(fmt.Sprint("query", i), 1)
	}
	search("record7", 1)
}

package modelapi

import (
	"context"
	"fmt"
)

// WithPrefixes returns an Embedder of passages, for a model that wants one text
// before each query and another before each passage. [ForQueries] gives the other half.
func WithPrefixes(model Embedder, query, passage string) Embedder {
	if query == "" && passage == "" {
		return model
	}
	return prefixed{model, passage, query}
}

// ForQueries returns the Embedder of the texts that are searched for, and whether it differs from model.
func ForQueries(model Embedder) (queries Embedder, differs bool) {
	p, ok := model.(prefixed)
	if !ok || p.query == p.own {
		return model, false
	}
	return prefixed{p.model, p.query, p.query}, true
}

type prefixed struct {
	model      Embedder
	own, query string
}

// Name includes the prefix, since vectors are stored under it.
func (p prefixed) Name() string {
	if p.own == "" {
		return p.model.Name()
	}
	return fmt.Sprintf("%s with %q", p.model.Name(), p.own)
}

// Address passes on what tells two servers apart in the cache.
func (p prefixed) Address() string {
	if addressed, ok := p.model.(interface{ Address() string }); ok {
		return addressed.Address()
	}
	return ""
}

func (p prefixed) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	whole := make([]string, len(texts))
	for i, text := range texts {
		whole[i] = p.own + text
	}
	return p.model.Embed(ctx, whole)
}

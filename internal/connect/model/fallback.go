package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// WithFallback returns a model that asks fallback when primary fails, unless
// the call was cancelled or some of primary's text has been shown.
func WithFallback(primary, fallback modelapi.Model) modelapi.Model {
	return withFallback{primary, fallback}
}

type withFallback struct{ primary, fallback modelapi.Model }

func (p withFallback) Name() string { return p.primary.Name() }

func (p withFallback) Generate(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (modelapi.Reply, error) {
	shown, watched := false, onText
	if onText != nil {
		watched = func(text string) {
			shown = true
			onText(text)
		}
	}
	reply, first := p.primary.Generate(ctx, prompt, watched)
	if first == nil || shown || ctx.Err() != nil {
		return reply, first
	}
	reply, second := p.fallback.Generate(ctx, prompt, onText)
	if second != nil {
		return reply, &failure{
			problem: fmt.Sprintf("%v; then its fallback, %v", first, second),
			kind:    asFailure(second).kind, cause: second, files: slices.Concat(asFailure(first).files, asFailure(second).files),
		}
	}
	return reply, nil
}

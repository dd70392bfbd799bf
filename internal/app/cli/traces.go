package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/tracing"
)

// traced returns a runner whose runs are exported if the OTEL_* variables ask for it.
func (a *app) traced(graph *engine.Graph, r runner) runner {
	if a.tracer == nil {
		if a.tracer = tracing.FromEnvironment(a.getenv, version(), a.notify); a.tracer == nil {
			return r
		}
		a.closers = append(a.closers, a.tracer)
	}
	return tracedRunner{r, a.tracer, graph}
}

type tracedRunner struct {
	runner
	tracer *tracing.Tracer
	graph  *engine.Graph
}

func (r tracedRunner) Start(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
	return r.runner.Start(ctx, input, r.tracer.Watch(r.graph, input.Message, options))
}

func (r tracedRunner) Resume(ctx context.Context, target engine.Target, answers map[string]string, options engine.Options) (*engine.Result, error) {
	said := strings.Join(slices.Sorted(maps.Values(answers)), "\n")
	return r.runner.Resume(ctx, target, answers, r.tracer.Watch(r.graph, said, options))
}

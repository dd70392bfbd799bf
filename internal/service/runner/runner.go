// Package runner names what can execute a flow's runs: the engine in this
// process, a cluster's workers, or a wrapper around either.
package runner

import (
	"context"

	"github.com/graphrun/graphrun/engine"
)

// A Runner starts a run or, if the input says Continue, resumes one.
// *engine.Runner is one, and documents the contract.
type Runner interface {
	Start(context.Context, engine.Input, engine.Options) (*engine.Result, error)
}

// Func makes a Runner of a function.
type Func func(context.Context, engine.Input, engine.Options) (*engine.Result, error)

// Start calls f.
func (f Func) Start(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
	return f(ctx, input, options)
}

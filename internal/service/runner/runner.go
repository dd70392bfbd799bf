// Package runner names what can execute a flow's runs: the engine in this
// process, a cluster's workers, or a wrapper around either.
package runner

import (
	"context"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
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

// A Backend is a store, and a way to run graphs on it.
type Backend struct {
	Store  store.Store
	Runner func(*engine.Graph) Runner
}

// Local returns the Backend that runs graphs in this process.
func Local(s store.Store) Backend {
	return Backend{s, func(graph *engine.Graph) Runner { return engine.NewRunner(graph, s) }}
}

// InMemory returns a Backend that keeps nothing, as flow tests need.
func InMemory() Backend { return Local(store.InMemory()) }

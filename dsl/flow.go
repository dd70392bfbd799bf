package dsl

import (
	"errors"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/nodes"
)

// A Flow is a compiled flow.
type Flow struct {
	Graph    *engine.Graph
	Vars     map[string]any // Options.Vars as values, for engine.Input
	Warnings Diagnostics
	Files    []string // the flow's own, then those of the flows that it runs

	compiled *compiler
	handle
}

type handle = inspect.Handle

// Ready reports what a run would lack, such as a model or its key, without
// connecting to anything.
func (f *Flow) Ready() error {
	for _, check := range f.compiled.readiness {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// Close releases whatever runs have opened.
func (f *Flow) Close() error {
	var errs []error
	for _, closer := range f.compiled.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// Embedder returns the named entry of models for embedding, or nil.
func (f *Flow) Embedder(model string) nodes.Embedder {
	return f.compiled.Embedder(model)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// mapped returns the result of f for each element. It is never nil.
func mapped[T, U any](list []T, f func(T) U) []U {
	results := make([]U, len(list))
	for i := range list {
		results[i] = f(list[i])
	}
	return results
}

package dsl

import (
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lists"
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
	return errors.Join(lists.Map(f.compiled.closers, io.Closer.Close)...)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

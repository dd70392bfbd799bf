// Package dsl turns a flow written in YAML into a checked graph for the engine.
package dsl

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/textfile"
	"github.com/graphrun/graphrun/nodes"
)

// A Diagnostic is one finding, with its File, Line, Column, Severity, Code and Message.
type Diagnostic = diag.Diagnostic

// Diagnostics are findings in the order of their places. As an error they read
// as the command line prints them.
type Diagnostics = diag.List

// A Source is the text of a flow. Its Path names it in diagnostics, and is what
// the paths inside it are relative to.
type Source struct {
	Path string
	Data []byte
}

// Options say how a flow is compiled. The zero value is ready to use.
type Options struct {
	// Nodes are the node types that flows may use; nil means nodes.Catalogue().
	Nodes []nodes.Spec
	// Vars override the flow's, each read as the type of the value it replaces.
	Vars map[string]string

	// Model and BaseURL set the entry default of models.
	Model, BaseURL string
	// Models and Retrievers add or replace entries of models and knowledge.
	Models     map[string]llms.Model
	Retrievers map[string]nodes.Retriever
	// Offline leaves out embedding and rerank models, so that searches are by
	// keyword and reach nothing outside.
	Offline bool
	// NoWarnings makes Compile faster by leaving out the checks that can only warn.
	NoWarnings bool

	// FS is where subflows, libraries and prompts are read, such as an embed.FS; nil means
	// the operating system's. It gets each path with slashes, joined to the folder of the
	// file that names it and cleaned. Documents and commands always use the real disk.
	FS fs.FS
	// Getenv looks up the environment; nil means os.Getenv.
	Getenv func(string) string
	// IndexDir is where knowledge indexes and the vectors of examples are saved; "" keeps them in memory.
	IndexDir string
	// Store is the database that runs will use. If it is PostgreSQL it keeps the
	// indexes of knowledge bases with store: postgres.
	Store store.Store
	// Notify is told of problems that do not stop a run, such as an unreadable document.
	Notify func(string)

	hook
}

type hook = inspect.Hook

// Load reads a flow's file.
func Load(path string) (Source, error) {
	data, err := textfile.ReadBytes(path, syntax.MaxFileSize)
	return Source{Path: path, Data: data}, err
}

// Check returns the errors and warnings of a flow or a library, and the errors of
// its subflows. It calls no model or tool, and needs no keys.
func Check(source Source, options Options) Diagnostics {
	return newBuild(options).compile(source).findings(true)
}

// Compile returns a flow ready to run. If the flow has mistakes, the error is
// Diagnostics. Models, tools and indexes are opened on first use.
func Compile(source Source, options Options) (*Flow, error) {
	b := newBuild(options)
	c := b.compile(source)
	if c.requireFlow(); c.HasErrors() {
		return nil, c.findings(!options.NoWarnings)
	}
	if c.overrideErr != nil {
		return nil, c.overrideErr
	}
	return &Flow{
		Graph: c.graph, Vars: c.overrides, Warnings: c.findings(!options.NoWarnings), Files: b.files,
		compiled: c, handle: inspect.NewHandle(c),
	}, nil
}

func (c *compiler) requireFlow() {
	if c.stateless {
		c.Errorf(fileStart(c.source.Path), "missing-key", "a flow needs `nodes` and `edges`; this file has only what a library has, which a flow names under `use`")
	}
}

// A Flow is a compiled flow.
type Flow struct {
	Graph    *engine.Graph
	Vars     map[string]any // Options.Vars as values, for engine.Input
	Warnings Diagnostics
	Files    []string // the flow's own, then those that it includes or runs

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

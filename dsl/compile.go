package dsl

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A build is what a flow shares with the flows that it runs.
type build struct {
	Options
	files     []string
	readiness []func() error
	closers   []io.Closer
	secrets   readVariables

	errorKind value.Type // any text, if a program's own nodes may name kinds
}

func newBuild(options Options) *build {
	errorKind := stringType
	if options.Nodes == nil {
		options.Nodes = nodes.Catalogue()
		for _, kind := range grammar.ErrorKinds {
			errorKind.Enum = append(errorKind.Enum, kind)
		}
	}
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	return &build{Options: options, errorKind: errorKind}
}

// A compiler compiles one file. It goes on after an error, with whatever could
// be made out, so that one pass reports everything.
type compiler struct {
	*build
	diag.List
	parent *compiler // of a subflow
	source Source
	file   *syntax.File
	root   *syntax.Node
	top    *section // nil if the file is too broken to go on with

	// So that one mistake gives one finding:
	unreadable map[string]bool // the top-level keys whose names are unknown
	missed     map[string]bool // the default fields reported as missing

	graph       *engine.Graph
	outline     check.Outline
	checker     *check.Checker
	notNull     check.NotNull // empty on the first pass
	doubts      []doubt
	expressions int            // compiled so far
	fields      map[string]int // indexes in the graph
	nodes       map[string]bool

	vars        map[string]any
	overrides   map[string]any
	overrideErr error
	models      map[string]*modelEntry
	knowledge   map[string]knowledgeEntry
	tools       toolbox
	subflows    map[string]*compiler // by path
	runs        map[diag.Pos]callees // by the place of a node

	constants *exprs.Scope // what is known before a run
	settings  *exprs.Scope // that, and env
	running   *exprs.Scope // what nodes and edges see
}

func (b *build) compile(source Source, parent *compiler) *compiler {
	b.files = append(b.files, source.Path)
	file, findings := syntax.Parse(source.Path, source.Data)
	c := &compiler{build: b, List: findings, parent: parent, source: source, file: file, root: file.Root, graph: &engine.Graph{}}
	c.outline.Graph, c.unreadable, c.missed = c.graph, map[string]bool{}, map[string]bool{}
	c.runs = map[diag.Pos]callees{}
	if c.top = c.header(); c.top != nil {
		top := c.top
		c.declareVars(top.names("vars"))
		c.declareModels(top.names("models"))
		c.declareKnowledge(top.names("knowledge"))
		c.declareState(top.names("state"))
		c.noteModelKeys(top.value("models"))
		declared := c.declareNodeNames(top.names("nodes"))
		c.declareTools(top.names("tools"))
		c.compileSteps(declared)
		c.checkToolUse()
		c.compileIntercepts(top)
		c.graph.MaxSteps, _ = top.static("max_steps").(int)
		c.checker = check.New(&c.outline)
		c.List = append(c.List, c.checker.Errors()...)
		c.graph.Hash = c.hash()
	}
	return c
}

func (c *compiler) compileSteps(nodes []syntax.Pair) {
	for i, pair := range nodes {
		c.compileStep(func(c *compiler) { c.addNode(i, pair) })
	}
	c.compileStep(func(c *compiler) {
		top := *c.top
		top.c = c
		c.compileEdges(&top)
	})
}

// compileStep does the work, and keeps it for a second pass if it warns of null.
func (c *compiler) compileStep(work func(*compiler)) {
	before := len(c.List)
	work(c)
	if found := c.List[before:]; slices.ContainsFunc(found, isNullableUse) {
		c.doubts = append(c.doubts, doubt{work, slices.Clone(found)})
	}
}

// names returns a top-level mapping that declares names, and notes if it is unreadable.
func (s *section) names(key string) *syntax.Node {
	n := s.value(key)
	s.c.unreadable[key] = n != nil && n.Kind != syntax.Map || n == nil && s.option(key).Required
	return n
}

// header reads what names the flow. It returns nil if the rest cannot be read.
func (c *compiler) header() *section {
	switch {
	case c.root == nil:
		return nil
	case c.root.Kind == syntax.Null:
		c.Errorf(diag.Pos{File: c.source.Path, Line: 1, Column: 1}, "missing-key", "the file is empty; a flow needs version, nodes and edges")
		return nil
	}
	if version := c.root.Get("version"); version != nil && version.Kind != syntax.Invalid && version.Kind != syntax.Null && version.Value() != 1 {
		c.Errorf(version.Pos, "version", "this graphrun reads version 1 of the flow language; write `version: 1`, with no quotes")
		if newer, _ := version.Value().(int); newer > 1 {
			return nil // its keys may mean anything
		}
	}
	top := c.section("a flow", c.root, c.root.Pos, grammar.Flow, nil)
	if top == nil {
		return nil
	}
	c.graph.Description, _ = top.verbatim("description").(string)
	if c.graph.Name, _ = top.verbatim("name").(string); c.graph.Name == "" {
		c.graph.Name = stem(c.source.Path)
	}
	return top
}

// path resolves a path that the flow gives.
func (c *compiler) path(written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(filepath.Dir(c.source.Path), filepath.FromSlash(written))
}

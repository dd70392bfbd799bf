package dsl

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// A build holds what a flow shares with its subflows.
type build struct {
	Options
	files      []string
	flows      int // compiled so far
	readiness  []func() error
	usedModels []*modelEntry
	closers    []io.Closer
	secrets    []tool.Variable // the variables that models and tools read

	replay *replayBuild   // nil unless it is compiled for a replay
	index  *inspect.Index // nil unless it is compiled for an editor

	errorKind value.Type // of run.errors[].kind: an enum, unless the program's own node types may add kinds
}

func newBuild(options Options) *build {
	errorKind := stringType
	if options.Nodes == nil {
		options.Nodes = nodes.Catalogue()
		errorKind.Enum = lists.Map(grammar.ErrorKinds, func(kind string) any { return kind })
	}
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	return &build{Options: options, errorKind: errorKind, index: inspect.IndexOf(options.hook)}
}

// A compiler compiles one file. After an error it goes on with what it could
// understand, so that one pass reports every mistake.
type compiler struct {
	*build
	diag.List
	parent   *compiler // of a subflow
	source   Source
	file     *syntax.File
	root     *syntax.Node
	included []inclusion
	top      *section // nil if the file is too broken to go on with

	declared map[string]*syntax.Node  // by top-level key, with the libraries' entries
	shared   map[string][]syntax.Pair // those entries alone
	// stateless says that a library is being checked apart from any flow, so nothing is known of state or nodes.
	stateless bool

	// These keep one mistake from causing further findings.
	unreadable map[string]bool // by top-level key: the names under it are not known
	missed     map[string]bool // the default fields that were reported as missing

	graph       *engine.Graph
	outline     check.Outline
	unowned     component // stands in for the owner of settings, and is not checked
	checker     *check.Checker
	references  []reference
	notNull     check.NotNull     // empty on the first pass
	rechecks    map[int]diag.List // the findings of each unit that warned of a null
	expressions int               // compiled so far

	fields     map[string]int      // indexes in the graph
	nodes      map[string]nodeEnds // as written
	decls      []nodeDecl          // as in the graph
	innerEdges []innerEdge         // of the nodes that were expanded

	types       typeTable
	migrations  map[migration]*syntax.Node // their expressions
	handoffs    []*syntax.Node             // the names under every node's handoffs
	vars        map[string]any
	passedVars  map[string]any // by the caller of a subflow, and known before any run
	overrides   map[string]any
	overrideErr error
	models      map[string]*modelEntry
	knowledge   map[string]knowledgeEntry
	tools       toolbox
	subflows    map[string]*compiler // by path, and any vars that are built into it

	constants *exprs.Scope // what is known before a run
	settings  *exprs.Scope // that, and env
	running   *exprs.Scope // what nodes and edges see
}

// compile compiles the outermost flow.
func (b *build) compile(source Source) *compiler {
	c := b.newCompiler(source, nil)
	c.compileFile()
	inspect.Deliver(b.hook, c)
	return c
}

func (b *build) newCompiler(source Source, parent *compiler) *compiler {
	if b.flows++; parent == nil {
		b.files = append(b.files, source.Path)
	}
	file, findings := syntax.Parse(source.Path, source.Data)
	c := &compiler{
		build: b, List: findings, parent: parent, source: source, file: file, root: file.Root, graph: &engine.Graph{},
		unreadable: map[string]bool{}, missed: map[string]bool{}, rechecks: map[int]diag.List{}, subflows: map[string]*compiler{},
		declared: map[string]*syntax.Node{}, stateless: isLibrary(file.Root),
	}
	c.outline.Flow = c.graph
	b.index.Declare(c)
	return c
}

func (c *compiler) compileFile() {
	if c.top = c.header(); c.top == nil {
		return
	}
	firstModel := len(c.usedModels)
	c.useLibraries()
	c.declareVars(c.declarations("vars"))
	c.declareTypes(c.declarations("types"))
	c.declareModels(c.declarations("models"))
	c.noteModelKeys(c.declared["models"])
	c.declareKnowledge(c.declarations("knowledge"))
	if c.stateless {
		c.forgetState()
		c.declareTools(c.declarations("tools"))
		c.checkUnusedEntries()
		return
	}
	c.declareState(c.declarations("state"))
	c.declareNodes(c.declarations("nodes"))
	if c.declareTools(c.declarations("tools")); c.isCompleting() {
		c.compileAtCursor()
		return
	}
	for i := range len(c.decls) + 1 {
		before := len(c.List)
		if c.compileUnit(i); slices.ContainsFunc(c.List[before:], isNullableUse) {
			c.rechecks[i] = slices.Clone(c.List[before:])
		}
	}
	c.checkToolUse()
	c.checkHandoffs()
	c.compileIntercepts()
	c.graph.MaxSteps, _ = c.top.static("max_steps").(int)
	c.compileBudget(firstModel)
	c.checkUnusedEntries()
	c.checker = check.New(&c.outline)
	c.List = append(c.List, c.checker.Errors()...)
	c.graph.Hash = c.hash()
}

// compileUnit compiles the i-th node or, after the last, all the edges. A unit
// that warns of a null is compiled again by withoutGuardedNulls.
func (c *compiler) compileUnit(i int) {
	if i < len(c.decls) {
		c.addNode(i)
	} else {
		c.compileEdges()
	}
}

// declarations returns a top-level mapping that declares names, with the libraries'
// entries, and notes if it is unreadable.
func (c *compiler) declarations(key string) *syntax.Node {
	n := c.top.value(key)
	c.unreadable[key] = c.unreadable[key] || n != nil && n.Kind != syntax.Map || n == nil && c.top.option(key).Required
	c.declared[key] = c.withShared(key, n)
	return c.declared[key]
}

// header checks the version and the top-level keys, and reads the flow's name. It
// returns nil if the rest of the file cannot be read.
func (c *compiler) header() *section {
	if c.stateless {
		c.index.OfferKeys(c.root, func() []inspect.Choice { return inspect.Options(grammar.Flow) }) // it may be the start of a flow
		return c.topLevel(c.file, "a library", grammar.Library)
	}
	top := c.topLevel(c.file, "a flow", grammar.Flow)
	if top == nil {
		return nil
	}
	c.graph.Description, _ = top.verbatim("description").(string)
	if c.graph.Name, _ = top.verbatim("name").(string); c.graph.Name == "" {
		c.graph.Name = stem(c.source.Path)
	}
	return top
}

func (c *compiler) topLevel(file *syntax.File, what string, options []nodes.Option) *section {
	switch {
	case file.Root == nil:
		return nil
	case file.Root.Kind == syntax.Null && file == c.file:
		c.Errorf(fileStart(file.Name), "missing-key", "the file is empty; a flow needs version, nodes and edges")
		return nil
	case file.Root.Kind == syntax.Null:
		c.Errorf(fileStart(file.Name), "missing-key", "the file is empty; %s needs `version: 1`", what)
		return nil
	}
	if version := file.Root.Get("version"); version != nil && version.Kind != syntax.Invalid && version.Kind != syntax.Null && version.Value() != 1 {
		c.Errorf(version.Pos, "version", "this graphrun reads version 1 of the flow language; write `version: 1`, with no quotes")
		if newer, _ := version.Value().(int); newer > 1 {
			return nil // its keys may mean anything
		}
	}
	return c.section(what, file.Root, file.Root.Pos, options, nil)
}

func fileStart(path string) diag.Pos { return diag.Pos{File: path, Line: 1, Column: 1} }

// sameFile also sees through links, where the file system is backed by the OS.
func (b *build) sameFile(x, y string) bool {
	stat := os.Stat
	if b.FS != nil {
		stat = func(path string) (fs.FileInfo, error) { return fs.Stat(b.FS, filepath.ToSlash(path)) }
	}
	infoX, errX := stat(x)
	infoY, errY := stat(y)
	return filepath.Clean(x) == filepath.Clean(y) || errX == nil && errY == nil && os.SameFile(infoX, infoY)
}

// stateFields returns a graph's fields without their reducers.
func stateFields(g *engine.Graph) []value.Field {
	return lists.Map(g.Fields, func(f engine.Field) value.Field { return f.Field })
}

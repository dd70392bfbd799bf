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
	return &build{Options: options, errorKind: errorKind}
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

	// These keep one mistake from causing further findings.
	unreadable map[string]bool // by top-level key: the names under it are not known
	missed     map[string]bool // the default fields that were reported as missing

	graph       *engine.Graph
	outline     check.Outline
	unowned     component // stands in for the owner of settings, and is not checked
	checker     *check.Checker
	references  []inspect.Reference
	notNull     check.NotNull     // empty on the first pass
	rechecks    map[int]diag.List // the findings of each unit that warned of a null
	expressions int               // compiled so far

	fields     map[string]int      // indexes in the graph
	nodes      map[string]nodeEnds // as written
	decls      []nodeDecl          // as in the graph
	innerEdges []innerEdge         // of the nodes that were expanded

	vars        map[string]any
	overrides   map[string]any
	overrideErr error
	models      map[string]*modelEntry
	knowledge   map[string]knowledgeEntry
	tools       toolbox
	subflows    map[string]*compiler // by path

	constants *exprs.Scope // what is known before a run
	settings  *exprs.Scope // that, and env
	running   *exprs.Scope // what nodes and edges see
}

func (b *build) compile(source Source, parent *compiler) *compiler {
	if b.flows++; parent == nil {
		b.files = append(b.files, source.Path)
	}
	file, findings := syntax.Parse(source.Path, source.Data)
	c := &compiler{
		build: b, List: findings, parent: parent, source: source, file: file, root: file.Root, graph: &engine.Graph{},
		unreadable: map[string]bool{}, missed: map[string]bool{}, rechecks: map[int]diag.List{}, subflows: map[string]*compiler{},
	}
	c.outline.Flow = c.graph
	firstModel := len(b.usedModels)
	if c.top = c.header(); c.top != nil {
		c.declareVars(c.declarations("vars"))
		c.declareModels(c.declarations("models"))
		c.declareKnowledge(c.declarations("knowledge"))
		c.declareState(c.declarations("state"))
		c.noteModelKeys(c.top.value("models"))
		c.declareNodes(c.declarations("nodes"))
		c.declareTools(c.declarations("tools"))
		for i := range len(c.decls) + 1 {
			before := len(c.List)
			if c.compileUnit(i); slices.ContainsFunc(c.List[before:], isNullableUse) {
				c.rechecks[i] = slices.Clone(c.List[before:])
			}
		}
		c.checkToolUse()
		c.compileIntercepts()
		c.graph.MaxSteps, _ = c.top.static("max_steps").(int)
		c.compileBudget(firstModel)
		c.checker = check.New(&c.outline)
		c.List = append(c.List, c.checker.Errors()...)
		c.graph.Hash = c.hash()
	}
	if parent == nil {
		inspect.Deliver(b.hook, c)
	}
	return c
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

// declarations returns a top-level mapping that declares names, and notes if it is unreadable.
func (c *compiler) declarations(key string) *syntax.Node {
	n := c.top.value(key)
	c.unreadable[key] = n != nil && n.Kind != syntax.Map || n == nil && c.top.option(key).Required
	return n
}

// header checks the version and the top-level keys, and reads the flow's name. It
// returns nil if the rest of the file cannot be read.
func (c *compiler) header() *section {
	switch {
	case c.root == nil:
		return nil
	case c.root.Kind == syntax.Null:
		c.Errorf(fileStart(c.source.Path), "missing-key", "the file is empty; a flow needs version, nodes and edges")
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

func fileStart(path string) diag.Pos { return diag.Pos{File: path, Line: 1, Column: 1} }

// maxFlows bounds the flows that one flow runs, counted once for each caller.
const maxFlows = 1000

// subflowAt returns the flow that an option names. It returns nil if the flow
// cannot be read, or has errors that hide its fields.
func subflowAt(s *section, option string) *compiler {
	written, given := s.Constant(option).(string)
	if !given {
		return nil
	}
	path := pathFrom(s.at, written)
	child := s.c.subflows[path]
	if child == nil {
		if child = s.c.compileSubflow(path, s.pos(option)); child == nil {
			return nil
		}
		s.c.subflows[path] = child
	}
	s.refer(inspect.Subflow, path, s.pos(option))
	if child.top == nil || child.unreadable["state"] {
		return nil
	}
	s.owner.subflow = child
	return child
}

// compileSubflow returns nil after reporting, at pos, why the file cannot be a subflow.
func (c *compiler) compileSubflow(path string, pos diag.Pos) *compiler {
	data, ok := c.read(path, pos)
	if !ok {
		return nil
	}
	for caller := c; caller != nil; caller = caller.parent {
		if c.sameFile(caller.source.Path, path) {
			c.Errorf(pos, "recursion", "%s would run itself; repeat work with a loop of edges, or with for_each", path)
			return nil
		}
	}
	if c.flows >= maxFlows {
		c.Errorf(pos, "limit", "a flow may run %d flows at most, at all depths together", maxFlows)
		return nil
	}
	child := c.compile(Source{Path: path, Data: data}, c)
	if child.HasErrors() { // its warnings are reported only when it is checked itself
		c.List = append(c.List, child.findings(false)...)
	}
	return child
}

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

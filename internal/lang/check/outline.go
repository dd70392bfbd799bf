// Package check finds the mistakes that show only in a flow as a whole: in the
// shape of its graph, and in how its nodes share the state.
//
// An error is certain whenever its part of the flow runs. Warnings mostly come
// from exploring the steps that a run can take, for every outcome of the
// conditions; that search is bounded, and what it did not reach is not reported.
package check

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// An Outline is a compiled graph, with where each part was written and which
// fields it uses. Its lists run parallel to the graph's.
type Outline struct {
	Flow       *engine.Graph
	Fields     []Field
	Nodes      []Part
	Edges      []Part
	Intercepts []Part

	// Incomplete says that errors have hidden some links, so that a node may
	// follow another though no edge here says so.
	Incomplete bool
	// Dropped holds, for each edge left out because of an error, what its from
	// probably meant, or nil.
	Dropped [][]string
}

// Drop records that an edge is left out because of an error.
func (o *Outline) Drop(from []string) { o.Incomplete, o.Dropped = true, append(o.Dropped, from) }

// A Field is a declaration under state.
type Field struct {
	Pos    diag.Pos
	Faulty bool // its type, reducer or options were not understood
}

// A Part is a node, an edge or an intercept, as the checks see it.
type Part struct {
	Pos     diag.Pos
	Spec    *nodes.Spec  // of a node
	Written *syntax.Node // its options
	Uses    []Use
	When    *exprs.Expr
	ForEach *exprs.Expr
	Memory  *MemoryUse // nil if it does not use long-term memory

	Waits  bool // it may wait for a person
	Faulty bool // an error may have hidden some of its options and uses
}

func (p *Part) has(option string) bool { return p.Written.Given(option) != nil }

// A Use is one mention of a state field.
type Use struct {
	Field  string        // "" if an expression reads the state whole
	Option *nodes.Option // that names the field; nil for an expression, and for the conversation that a node takes unasked
	Access Access
	Pos    diag.Pos

	Whole    bool     // a read that puts the whole field into text
	Optional bool     // a write that the node may leave out
	Clears   bool     // a write that may put null anywhere but at Sets
	Sets     []string // the nullable paths, such as state.user.name, that it leaves not null
}

// Access says what is done with a field.
type Access uint8

// The kinds of access.
const (
	Read      Access = iota
	Write            // through the reducer
	Overwrite        // bypassing the reducer
)

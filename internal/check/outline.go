// Package check finds the mistakes that show only in a flow as a whole: in the
// shape of its graph, and in how its nodes share the state.
package check

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/diag"
)

// An Outline is a compiled graph, with where each part was written and which
// fields it uses. Its lists run parallel to the graph's.
type Outline struct {
	Graph      *engine.Graph
	Fields     []diag.Pos
	Nodes      []Part
	Edges      []Part
	Intercepts []Part

	// Incomplete says that faulty edges are missing, so paths cannot be judged.
	Incomplete bool
}

// A Part is a node, an edge or an intercept.
type Part struct {
	Pos     diag.Pos
	Options map[string]diag.Pos // those that the flow gives
	Uses    []Use
}

// A Use is one mention of a state field.
type Use struct {
	Field  string // "" if an expression reads the state whole
	Option string
	Access Access
	Pos    diag.Pos
}

// Access says what is done with a field.
type Access uint8

// The kinds of access.
const (
	Read      Access = iota
	Write            // through the reducer
	Overwrite        // past it
)

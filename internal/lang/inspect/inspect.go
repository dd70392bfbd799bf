// Package inspect gives graphrun's own commands the insides of a compiled flow,
// which package dsl does not promise to its users.
package inspect

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/nodes"
)

// Insides are what the compiler knows of a flow besides its graph.
type Insides interface {
	// Layout returns where the parts of the flow, and of those that it runs, were written.
	Layout() *Layout
	// Knowledge returns the knowledge bases by name.
	Knowledge() map[string]nodes.Retriever
	// Query returns the synonyms and the reranker of the first node that searches
	// a knowledge base. Synonyms that depend on a run are left out.
	Query(knowledge string) nodes.Query
	// Reranker returns the named entry of models for reranking, or nil.
	Reranker(model string) nodes.Reranker
}

// A Handle is embedded in a dsl.Flow, to which it adds nothing exported.
type Handle struct{ hidden Insides }

// Hide returns a Handle that only Of can open.
func Hide(insides Insides) Handle { return Handle{insides} }

func (h Handle) insides() Insides { return h.hidden }

// Of returns the insides of a dsl.Flow.
func Of(flow interface{ insides() Insides }) Insides { return flow.insides() }

// A Layout ties a graph to the file that it was compiled from.
type Layout struct {
	Path  string
	Graph *engine.Graph
	// The lines of the graph's nodes, edges and intercepts, in the graph's order.
	NodeLines, EdgeLines, InterceptLines []int

	Tools     []string // the names that its calls, and those of its subflows, may have
	MoreTools bool     // an MCP server may have any others

	Subflows []*Layout          // all the flows that this one runs
	ByNode   map[string]*Layout // those of them that a node runs
}

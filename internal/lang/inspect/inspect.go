// Package inspect gives graphrun's own packages what the compiler knows about a
// flow, without making it part of the public API of package dsl.
package inspect

import (
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/nodes"
)

// A Flow is what the compiler knows about a flow besides its graph.
type Flow interface {
	// Files returns the flow's own path, then those of the files that it includes or
	// runs, at any depth. They may be missing.
	Files() []string
	// Layout returns where the parts of the flow and of its subflows were written.
	Layout() *Layout
	// Knowledge returns the knowledge bases by name.
	Knowledge() map[string]nodes.Retriever
	// Query returns the synonyms and the reranker of the first node that searches
	// a knowledge base. Synonyms that depend on a run are left out.
	Query(knowledge string) nodes.Query
	// Embedder returns the named entry of models for embedding, or nil.
	Embedder(model string) nodes.Embedder
	// Reranker returns the named entry of models for reranking, or nil.
	Reranker(model string) nodes.Reranker
	// ChatModel returns the named entry of models for chat, or why it cannot be used.
	ChatModel(name string) (nodes.Model, error)
	// ModelsReady reports what the models that the nodes use lack, such as a key.
	ModelsReady() error
}

// A Handle is embedded in dsl.Flow, to which it adds nothing exported.
type Handle struct{ flow Flow }

// NewHandle returns a Handle from which Of gets the flow back.
func NewHandle(flow Flow) Handle { return Handle{flow} }

func (h Handle) inspected() Flow { return h.flow }

// Of takes a *dsl.Flow.
func Of(flow interface{ inspected() Flow }) Flow { return flow.inspected() }

// A Hook is embedded in dsl.Options, to which it adds nothing exported.
type Hook struct {
	result *Flow
	server ServerRule
	index  *Index
}

// A ServerRule says whether an MCP server is left out, as it is under test. If it is, a model is offered some of its
// tools. With claimsAll it also takes a call to any other name, as under test. only is nil if the flow takes all its tools.
type ServerRule func(name string, only []string) (leftOut bool, offered []string, claimsAll bool)

// SetServerRule takes a *dsl.Options.
func SetServerRule(options interface{ slot() *Hook }, rule ServerRule) { options.slot().server = rule }

// ServerRuleOf returns nil if none was set.
func ServerRuleOf(h Hook) ServerRule { return h.server }

func (h *Hook) slot() *Hook { return h }

// Capture takes a *dsl.Options, and makes dsl.Check and dsl.Compile store the
// flow in result. Unlike Of, it also works for a flow that has errors.
func Capture(options interface{ slot() *Hook }, result *Flow) { options.slot().result = result }

// SetIndex takes a *dsl.Options, and makes the compiler fill in an index.
func SetIndex(options interface{ slot() *Hook }, index *Index) { options.slot().index = index }

// IndexOf returns nil if none was set.
func IndexOf(h Hook) *Index { return h.index }

// Deliver stores the flow where Capture asked for it, if it did.
func Deliver(h Hook, flow Flow) {
	if h.result != nil {
		*h.result = flow
	}
}

// A Layout ties a graph to the file that it was compiled from.
type Layout struct {
	Path  string
	Graph *engine.Graph
	Names Names
	// The lines of the graph's nodes, edges and intercepts, in the graph's order.
	NodeLines, EdgeLines, InterceptLines []int

	Tools     []string    // the tools that it and its subflows may call
	MoreTools bool        // an MCP server may have tools that are not listed
	Entries   []ToolEntry // its entries of tools, and its subflows'
	Models    []string    // its own entries of models

	Subflows []*Layout          // the flows that this one runs, as nodes or as tools
	ByNode   map[string]*Layout // those that nodes run
}

// A ToolEntry is one entry of a flow's tools. Those of one library stand at one place.
type ToolEntry struct {
	Name     string
	Pos      diag.Pos
	IsServer bool
	Only     []string // of an MCP server; nil if the flow takes all its tools
}

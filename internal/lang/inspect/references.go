package inspect

import (
	"cmp"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

// References collects references. Its methods pass over a name that is not declared.
type References []Reference

func compareReferences(a, b Reference) int {
	return cmp.Or(diag.Compare(a.Use, b.Use), cmp.Compare(a.Kind, b.Kind), diag.Compare(a.Declaration, b.Declaration), cmp.Compare(a.Option, b.Option))
}

// Add takes a name that stands at an offset of n.
func (r *References) Add(of Names, kind Kind, name string, n *syntax.Node, offset int) {
	if key := of.Entry(kind, name).Key; key != nil {
		*r = append(*r, Reference{Kind: kind, Name: name, Of: of, Use: n.Span(offset, len(name)), Declaration: key.Span(0, len(name)), Written: n})
	}
}

// AddDefault takes a name that is the default of an option, which the mapping at a place lacks.
func (r *References) AddDefault(of Names, kind Kind, name string, mapping *syntax.Node, at diag.Pos, option string) {
	if key := of.Entry(kind, name).Key; key != nil {
		*r = append(*r, Reference{Kind: kind, Name: name, Of: of, Use: at, Declaration: key.Span(0, len(name)), Written: mapping, Option: option})
	}
}

// AddNode takes NODE or PARENT/CHILD. It returns the flows that may hold the last node, and its name.
func (r *References) AddNode(of Names, path string, n *syntax.Node, offset int) (flows []Names, node string) {
	name, below, nested := strings.Cut(path, "/")
	if r.Add(of, Node, name, n, offset); !nested {
		return []Names{of}, name
	}
	for _, subflow := range of.Subflows(name) {
		var more []Names
		more, node = r.AddNode(subflow, below, n, offset+len(name)+len("/"))
		flows = append(flows, more...)
	}
	return flows, node
}

// AddCall takes the name by which a tool of the flow is called, and the mapping of its arguments, or nil.
func (r *References) AddCall(of Names, called string, n *syntax.Node, offset int, arguments *syntax.Node) {
	callee, ok := of.Callees()[called]
	if !ok {
		return
	}
	if r.Add(of, callee.Kind, callee.Name, n, offset+callee.Offset); callee.Arguments != nil && arguments != nil {
		for _, pair := range arguments.Pairs {
			r.Add(callee.Arguments, Field, pair.Key.Text, pair.Key, 0)
		}
	}
}

// WithSubflows returns a flow and those that it runs, at any depth.
func WithSubflows(of Names) []Names {
	all := []Names{of}
	for _, subflow := range of.Subflows("") {
		all = append(all, WithSubflows(subflow)...)
	}
	return all
}

// origins says what the keys or the values of an expression's names stand for. See exprs.Mention.
var origins = map[string]Kind{
	"state": Field, "vars": Var, "args": Field,
	"run.visits": Node, "run.errors.node": Node, "message.author": Node, "tool_call.name": Tool,
	// In tests and evaluations:
	"path": Node, "prompts": Node, "calls.node": Node, "requests.node": Node, "calls.name": Tool, "requests.tools": Tool,
}

func (r *References) addMention(e Expression, m exprs.Mention) {
	origin, before := strings.TrimPrefix(m.Origin, "turns."), len(*r)
	switch kind, isName := origins[origin]; {
	case !isName:
	case origin == "args":
		if e.Arguments != nil {
			r.Add(e.Arguments, Field, m.Name, e.Node, m.Offset)
		}
	case kind == Node:
		r.AddNode(e.Of, m.Name, e.Node, m.Offset)
	case kind == Tool:
		for _, flow := range WithSubflows(e.Of) {
			r.AddCall(flow, m.Name, e.Node, m.Offset, nil)
		}
	default:
		r.Add(e.Of, kind, m.Name, e.Node, m.Offset)
	}
	for i := before; i < len(*r); i++ {
		(*r)[i].Dotted = m.Dotted
	}
}

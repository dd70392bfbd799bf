package dsl

import (
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/nodes"
)

// A component is the node, edge, intercept or tool that a section belongs to. It
// collects what the checks need to know.
type component struct {
	check.Part
	node    string // the name, if it is a node
	forEach bool
	subflow *compiler            // the flow that one of its options names
	callees map[string]*compiler // the flows that it may run, by option or tool; nil if it calls nothing
}

// startComponent makes the section the top of a new component.
func (s *section) startComponent() *component {
	s.owner = &component{Part: check.Part{Pos: s.at, Faulty: s.uncertain, Written: s.node}}
	return s.owner
}

// use records an access to a state field, and returns it for the caller to fill in.
// option is the one that names the field, or nil.
func (o *component) use(option *nodes.Option, field string, access check.Access, pos diag.Pos) *check.Use {
	o.Uses = append(o.Uses, check.Use{Field: field, Option: option, Access: access, Pos: pos})
	return &o.Uses[len(o.Uses)-1]
}

// isKnownNode is false for an edge, a tool, a setting and a node of unknown type.
func (o *component) isKnownNode() bool { return o.Spec != nil && o.Spec != &unknownType }

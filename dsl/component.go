package dsl

import (
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/nodes"
)

// A component is the node, edge, intercept or tool that a section belongs to. It
// collects what the checks need to know. Settings belong to none, so its methods
// accept a nil receiver.
type component struct {
	check.Part
	node    string // the name, if it is a node
	forEach bool
	subflow *compiler // the flow that one of its options names
}

// startComponent makes the section the top of a new component.
func (s *section) startComponent() *component {
	s.owner = &component{Part: check.Part{Pos: s.at, Faulty: s.uncertain, Written: s.node}}
	return s.owner
}

// use records an access to a state field, and returns it for the caller to fill in.
// option is nil unless it is one that names the field.
func (o *component) use(option *nodes.Option, field string, access check.Access, pos diag.Pos) *check.Use {
	if o == nil {
		return &check.Use{}
	}
	o.Uses = append(o.Uses, check.Use{Field: field, Option: option, Access: access, Pos: pos})
	return &o.Uses[len(o.Uses)-1]
}

func (o *component) markFaulty() {
	if o != nil {
		o.Faulty = true
	}
}

func (o *component) hasForEach() bool { return o != nil && o.forEach }

// isKnownNode is false for an edge, a tool, a setting and a node of unknown type.
func (o *component) isKnownNode() bool { return o != nil && o.Spec != nil && o.Spec != &unknownType }

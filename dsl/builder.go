package dsl

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// A nodeBuilder is the nodes.Builder of one node, or of a group of its options.
// The section reads plain values. The builder adds the options that name state
// fields, tools, models and subflows, and records how the node uses each.
type nodeBuilder struct{ *section }

func (b nodeBuilder) With(name string, t value.Type) nodes.Builder {
	return nodeBuilder{b.in(b.scope.With(name, t))}
}

func (b nodeBuilder) Group(option string) nodes.Builder {
	if group := b.group(option); group != nil {
		return nodeBuilder{group}
	}
	return nil
}

func (b nodeBuilder) Groups(option string) []nodes.Builder {
	return lists.Map(b.groups(option), func(group *section) nodes.Builder { return nodeBuilder{group} })
}

func (b nodeBuilder) Declarations(option string) []value.Field {
	return declareMembers(b.section, option, false)
}

func (b nodeBuilder) Namespace(option string, use nodes.MemoryUse) nodes.Template {
	if n := b.value(option); n != nil {
		segments := lists.Map(n.OneOrMany(), func(segment *syntax.Node) string { return segment.Text })
		b.owner.Memory = &check.MemoryUse{MemoryUse: use, Namespace: segments}
	}
	return b.Template(option)
}

func (b nodeBuilder) Flow(option string) *engine.Graph {
	child := subflowAt(b.section, option)
	if child == nil {
		b.owner.Waits = b.owner.Waits || b.Has(option) // a flow that cannot be read may ask
		return nil
	}
	b.mayRun(option, child)
	return child.graph
}

// mayRun records that the node may run child, which is nil for a tool that is not a flow.
func (b nodeBuilder) mayRun(name string, child *compiler) {
	if b.owner.callees == nil {
		b.owner.callees = map[string]*compiler{}
	}
	if child != nil {
		b.owner.callees[name] = child
		b.owner.Waits = b.owner.Waits || slices.ContainsFunc(child.outline.Nodes, func(part check.Part) bool { return part.Waits })
	}
}

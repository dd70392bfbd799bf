package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/grammar"
	"github.com/graphrun/graphrun/internal/spell"
	"github.com/graphrun/graphrun/internal/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// findSpec returns a node's type, and the options to check against it. A type
// that is misspelt is taken for the nearest. With no idea of it, what is left
// to check are the options that all nodes have.
func (c *compiler) findSpec(pair syntax.Pair) (*nodes.Spec, *syntax.Node) {
	written := pair.Value.Get("type")
	for _, option := range pair.Value.Pairs {
		if written == nil && (option.Key.Text == "kind" || spell.Hint(option.Key.Text, []string{"type"}) != "") {
			written = option.Value
		}
	}
	find := func(name string) int {
		return slices.IndexFunc(c.Nodes, func(spec nodes.Spec) bool { return spec.Type == name })
	}
	if written != nil && find(written.Text) >= 0 {
		return &c.Nodes[find(written.Text)], pair.Value
	}
	types := make([]string, len(c.Nodes))
	for i, spec := range c.Nodes {
		types[i] = spec.Type
	}
	if written == nil || written.Kind == syntax.Null {
		c.Errorf(pair.Key.Pos, "missing-key", "node %s needs a `type`: one of %s", pair.Key.Text, strings.Join(types, ", "))
	} else if c.isWord(written, "`type`") {
		c.Errorf(written.Pos, "unknown-type", "there is no node type %q%s", written.Text, hintOrList(written.Text, types, "the types are"))
		if nearest, ok := spell.Nearest(written.Text, types); ok && len(written.Text) <= len(nearest)+2 {
			return &c.Nodes[find(nearest)], pair.Value
		}
	}
	unknown := &nodes.Spec{Build: func(nodes.Builder) engine.Action { return nil }}
	common := &section{node: pair.Value, options: grammar.Node(unknown)}
	pairs := slices.DeleteFunc(common.knownPairs(), func(pair syntax.Pair) bool { return pair.Key.Text == "type" })
	return unknown, &syntax.Node{Kind: syntax.Map, Pairs: append(pairs, syntax.Pair{Key: literal("type", pair.Key.Pos), Value: literal("", pair.Key.Pos)})}
}

// mayWait reports whether a node of this type may stop for a person. One that
// is not built in may; a flow node does if the flow that it runs does.
func (c *compiler) mayWait(nodeType string) bool {
	switch nodeType {
	case "llm", "retrieve", "extract-memory", "memory", "summarize", "trim", "set", "reply", "flow":
		return false
	case "tools", "call":
		tools := c.root.Get("tools")
		return tools != nil && slices.ContainsFunc(tools.Pairs, func(tool syntax.Pair) bool {
			approve := tool.Value.Get("approve")
			return approve != nil && approve.Value() != false || tool.Value.Get("flow") != nil
		})
	default:
		return true
	}
}

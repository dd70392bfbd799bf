package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

// unknownType stands in for a type that was not recognised. Its traits are those
// that silence the checks, so that the mistake is reported only once.
var unknownType = nodes.Spec{Asks: true, ShortensMessages: true, Build: func(nodes.Builder) engine.Action { return nil }}

// findSpec returns a node's type, and the options to check against it. After a typo it
// goes on with the nearest type, and otherwise with unknownType.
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
	types := lists.Map(c.Nodes, func(spec nodes.Spec) string { return spec.Type })
	if written == nil || written.Kind == syntax.Null {
		c.Errorf(pair.Key.Pos, "missing-key", "node %s needs a `type`: one of %s", pair.Key.Text, strings.Join(types, ", "))
	} else if c.isScalar(written, "`type`") {
		c.Errorf(written.Pos, "unknown-type", "there is no node type %q%s", written.Text, cmp.Or(foreignTypeHint(written.Text), spell.HintOrList(written.Text, types, "the types are")))
		if nearest, ok := spell.Nearest(written.Text, types); ok && len(written.Text) <= len(nearest)+2 {
			return &c.Nodes[find(nearest)], pair.Value
		}
	}
	return &unknownType, commonOptions(pair.Value, pair.Key.Pos)
}

// commonOptions returns those of a node's options that can be checked without knowing its type.
func commonOptions(n *syntax.Node, pos diag.Pos) *syntax.Node {
	pairs := knownPairs(&section{node: n, options: grammar.Node(&unknownType)})
	pairs = slices.DeleteFunc(pairs, func(pair syntax.Pair) bool { return pair.Key.Text == "type" })
	return &syntax.Node{Kind: syntax.Map, Pairs: append(pairs, syntax.Pair{Key: literal("type", pos), Value: literal("", pos)})}
}

// foreignTypeHint says what to use in place of another tool's node type.
func foreignTypeHint(name string) string {
	switch strings.ToLower(name) {
	case "human", "input", "interrupt", "approval", "approve", "question":
		return "; to wait for a person, use ask"
	case "condition", "router", "branch", "switch", "if":
		return "; to branch, give edges a `when`"
	case "agent", "chat", "model", "prompt":
		return "; to ask a model, use llm"
	case "subflow", "subgraph", "workflow":
		return "; to run another flow, use flow"
	case "http", "command", "function", "code", "script":
		return "; declare it under `tools`, and use call"
	default:
		return ""
	}
}

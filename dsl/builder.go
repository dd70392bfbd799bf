package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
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
	return declareMembers(b.section, option)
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

// A toolbox is a flow's tools, and what its nodes do with them.
type toolbox struct {
	entries map[string]*toolEntry
	offered []nodes.Toolset
	names   []string   // of those offered, as written
	offers  []diag.Pos // the options that offer tools
	runners []diag.Pos // the nodes that run what is offered
}

// findTool resolves ENTRY, ENTRY/NAME, or a name that an MCP server lists under only.
// The entry is nil after an error, and the name is "" for a whole server.
func (c *compiler) findTool(n *syntax.Node) (entry *toolEntry, name string) {
	entries := c.tools.entries
	entryName, name, qualified := strings.Cut(n.Text, "/")
	if entry = entries[entryName]; entry != nil && !qualified {
		if entry.server != nil {
			return entry, ""
		}
		return entry, entryName
	}
	if entry != nil && entry.server != nil && name != "" && (entry.server.only == nil || slices.Contains(entry.server.only, name)) {
		return entry, name
	}
	known, advice := sortedKeys(entries), ""
	for _, entryName := range sortedKeys(entries) {
		switch server := entries[entryName].server; {
		case server == nil:
		case slices.Contains(server.only, n.Text):
			return entries[entryName], n.Text
		case server.only == nil:
			advice = " (a tool of an MCP server is written " + entryName + "/NAME)"
		default:
			known = append(known, server.only...)
		}
	}
	c.Errorf(n.Pos, "unknown-tool", "`tools` has no entry %q%s%s", n.Text, advice, spell.HintOrList(n.Text, known, "there is"))
	return nil, ""
}

// usedTool is findTool for a node that may call the tool. The node reads what the tool
// reads, and Flow.Ready checks the tool's variables.
func (b nodeBuilder) usedTool(n *syntax.Node) (nodes.Toolset, *toolEntry, string) {
	entry, name := b.c.findTool(n)
	if entry == nil {
		return nil, nil, ""
	}
	b.refer(inspect.Tool, entry.tool.Name, n.Pos)
	for _, use := range entry.uses {
		b.owner.use(nil, use.Field, use.Access, use.Pos)
	}
	b.c.readiness = append(b.c.readiness, func() error { return entry.unusable })
	if entry.server == nil {
		return entry, entry, name
	}
	some := *entry.server
	if name != "" {
		some.only = []string{name}
	}
	return &some, entry, name
}

func (b nodeBuilder) Tools(option string) []nodes.Toolset {
	box := &b.c.tools
	var sets []nodes.Toolset
	names := b.distinct(option, "`"+option+"`")
	for _, n := range names {
		set, entry, _ := b.usedTool(n)
		if set == nil {
			continue
		}
		if sets = append(sets, set); !slices.Contains(box.names, n.Text) {
			at := 0
			if entry.server != nil {
				at = len(box.offered) // a declared tool wins over a server's of the same name
			}
			box.offered, box.names = slices.Insert(box.offered, at, set), append(box.names, n.Text)
		}
	}
	if len(names) > 0 {
		box.offers = append(box.offers, b.pos(option))
	}
	return sets
}

// ToolChoice checks a constant now, unless only an MCP server knows its tools.
func (b nodeBuilder) ToolChoice(option string, tools []nodes.Toolset) nodes.Template {
	t := b.Template(option)
	written, _ := t.(constant)
	choice, isText := written.value.(string)
	var specs []nodes.ToolSpec
	for _, set := range tools {
		entry, declared := set.(*toolEntry)
		if !declared {
			return t
		}
		specs = append(specs, entry.tool.ToolSpec)
	}
	if choices := modelapi.ToolChoices(specs); isText && specs != nil && !slices.Contains(choices, choice) {
		b.Errorf(option, "unknown-tool", "`%s` is %q, which this node does not offer%s", option, choice, spell.HintOrList(choice, choices, "it may be"))
	}
	return t
}

func (b nodeBuilder) OfferedTools() func() []nodes.Toolset {
	box := &b.c.tools
	box.runners = append(box.runners, b.at)
	for name, entry := range box.entries {
		b.mayCall(name, entry)
	}
	return func() []nodes.Toolset { return box.offered }
}

func (b nodeBuilder) Tool(option string) nodes.ToolChoice {
	n := b.value(option)
	if n == nil || !b.c.isScalar(n, "`"+option+"`") {
		return nodes.ToolChoice{}
	}
	set, entry, name := b.usedTool(n)
	switch {
	case entry == nil:
		return nodes.ToolChoice{}
	case name == "" && len(entry.server.only) == 1:
		name = entry.server.only[0]
	case name == "":
		b.Errorf(option, "unknown-tool", "%s is an MCP server; name one of its tools, as in %s/NAME", n.Text, n.Text)
	case entry.tool.RunIn != nil && b.Has("cache"):
		b.Errorf("cache", "unused-option", "a flow's result is not cached as a whole; put `cache` on the nodes inside it")
	}
	b.mayCall(name, entry)
	return nodes.ToolChoice{Name: name, From: set, Parameters: entry.parameters}
}

func (b nodeBuilder) mayCall(name string, entry *toolEntry) {
	b.owner.Waits = b.owner.Waits || entry.asks
	b.mayRun(name, entry.flow)
}

// checkToolUse warns of tools that are offered and never run, or the reverse. It says
// nothing after an error, which may hide the missing node.
func (c *compiler) checkToolUse() {
	if c.HasErrors() {
		return
	}
	if len(c.tools.runners) == 0 {
		for _, pos := range c.tools.offers {
			c.Warnf(pos, "tools-not-run", "the model may call these tools, but the flow has no node of type tools to run them")
		}
	}
	if len(c.tools.offers) == 0 {
		for _, pos := range c.tools.runners {
			c.Warnf(pos, "tools-not-offered", "this node runs only tools that an llm node offers, and none has `tools`")
		}
	}
}

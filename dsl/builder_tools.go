package dsl

import (
	"context"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// A toolbox is a flow's tools, and what its nodes do with them.
type toolbox struct {
	entries map[string]*toolEntry
	offered []nodes.Toolset
	names   []string   // of those offered, as written
	offers  []diag.Pos // the options that offer tools
	runners []diag.Pos // the nodes that run what is offered
}

// findTool resolves ENTRY, ENTRY/NAME, or a name that an MCP server lists under only.
// The entry is nil after an error, and the name is "" for a whole server or group.
func (c *compiler) findTool(n *syntax.Node) (entry *toolEntry, name string) {
	entries := c.tools.entries
	entryName, name, qualified := strings.Cut(n.Text, "/")
	if entry = entries[entryName]; entry != nil && !qualified {
		if entry.server != nil || entry.members != nil {
			return entry, ""
		}
		return entry, entryName
	}
	if member := entries[entryName+"_"+name]; entry != nil && slices.Contains(entry.members, member) {
		return member, member.tool.Name
	}
	if c.unreadable["tools"] {
		return nil, ""
	}
	if entry != nil && entry.server != nil && name != "" && entry.server.allows(name) {
		return entry, name
	}
	known, advice := sortedKeys(entries), ""
	for _, pair := range c.shared["tools"] {
		if entries[pair.Key.Text] == nil {
			known = append(known, namesOfTool(pair)...)
		}
	}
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
	c.Errorf(n.Pos, "unknown-tool", "`tools` has no entry %q%s%s", n.Text, advice, diag.Spelling(n.Text, known, "there is"))
	return nil, ""
}

// A toolList is tools that the flow declares.
type toolList []*nodes.Tool

func (l toolList) Known(name string) *nodes.Tool {
	if i := slices.IndexFunc(l, func(t *nodes.Tool) bool { return t.Name == name }); i >= 0 {
		return l[i]
	}
	return nil
}

func (l toolList) Tools(context.Context, *engine.Task) ([]*nodes.Tool, error) { return l, nil }

// usedTool is findTool for a node that offers or calls the tool. The node reads what
// the tool reads, and Flow.Ready checks the tool's variables.
func (b nodeBuilder) usedTool(n *syntax.Node) (nodes.Toolset, *toolEntry, string) {
	entry, name := b.c.findTool(n)
	if entry == nil {
		b.owner.Faulty = b.owner.Faulty || b.c.unreadable["tools"]
		return nil, nil, ""
	}
	b.uses(inspect.Tool, entry.name)
	if first, _, _ := strings.Cut(n.Text, "/"); b.c.tools.entries[first] != nil { // and so not a name under only
		b.c.index.Resolve(func(r *inspect.References) { r.Add(b.c, inspect.Tool, entry.name, n, 0) })
	}
	b.adopt(entry, check.Read)
	b.c.readiness = append(b.c.readiness, func() error { return entry.unusable })
	switch {
	case entry.members != nil:
		return toolList(lists.Map(entry.members, func(member *toolEntry) *nodes.Tool { return member.tool })), entry, name
	case entry.server == nil:
		return toolList{entry.tool}, entry, name
	}
	some := *entry.server
	if name != "" {
		some.only, some.offered = []string{name}, []string{name}
	}
	return &some, entry, name
}

// adopt makes a tool's reads or writes the node's.
func (b nodeBuilder) adopt(entry *toolEntry, access check.Access) {
	for _, use := range entry.uses {
		if use.Option, use.Whole = nil, false; use.Access == access {
			b.owner.Uses = append(b.owner.Uses, use)
		}
	}
}

func (b nodeBuilder) OwnTools(option string) (sets []nodes.Toolset) {
	for _, n := range b.distinct(option, "`"+option+"`") {
		if set, entry, _ := b.usedTool(n); set != nil {
			sets = append(sets, set)
			b.mayCall(entry.name, entry)
		}
	}
	b.owner.runs = func() []nodes.Toolset { return sets }
	return sets
}

// mayHaveTool asks no MCP server, and so takes one without `only` to have every tool.
func mayHaveTool(sets []nodes.Toolset, name string) bool {
	return slices.ContainsFunc(sets, func(set nodes.Toolset) bool {
		if server, isServer := set.(*mcpTools); isServer {
			return server.allows(name)
		}
		return set.Known(name) != nil
	})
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
	if n := b.node.Given(option); isText && n != nil {
		b.c.index.Resolve(func(r *inspect.References) { r.AddCall(b.c, choice, n, 0, nil) })
	}
	var specs []nodes.ToolSpec
	for _, set := range tools {
		if _, isServer := set.(*mcpTools); isServer {
			return t
		}
		tools, _ := set.Tools(context.Background(), nil)
		specs = append(specs, lists.Map(tools, func(tool *nodes.Tool) nodes.ToolSpec { return tool.ToolSpec })...)
	}
	choices := modelapi.ToolChoices(specs)
	b.c.index.OfferWhole(b.node.Get(option), func() []inspect.Choice { return inspect.Words(inspect.Value, choices...) })
	if isText && specs != nil && !slices.Contains(choices, choice) {
		b.Errorf(option, "unknown-tool", "`%s` is %q, which this node does not offer%s", option, choice, diag.Spelling(choice, choices, "it may be"))
	}
	return t
}

func (b nodeBuilder) OfferedTools() func() []nodes.Toolset {
	box := &b.c.tools
	box.runners = append(box.runners, b.at)
	for _, name := range sortedKeys(box.entries) {
		b.mayCall(name, box.entries[name])
	}
	b.owner.runs = func() []nodes.Toolset { return box.offered }
	return b.owner.runs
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
	case len(entry.members) == 1:
		entry, name = entry.members[0], entry.members[0].tool.Name
	case entry.members != nil:
		b.Errorf(option, "unknown-tool", "%s has several tools; name one, as in %s_search", n.Text, n.Text)
	case name == "" && len(entry.server.only) == 1:
		name = entry.server.only[0]
	case name == "":
		b.Errorf(option, "unknown-tool", "%s is an MCP server; name one of its tools, as in %s/NAME", n.Text, n.Text)
	case entry.tool.RunIn != nil && b.Has("cache"):
		b.Errorf("cache", "unused-option", "a flow's result is not cached as a whole; put `cache` on the nodes inside it")
	}
	if b.mayCall(name, entry); entry.argumentsOf != nil {
		b.owner.subflow = entry.flow
	}
	return nodes.ToolChoice{Name: name, From: set, Parameters: entry.parameters}
}

func (b nodeBuilder) mayCall(name string, entry *toolEntry) {
	b.owner.Waits = b.owner.Waits || entry.asks
	b.mayRun(name, entry.flow)
	b.adopt(entry, check.Write)
}

// checkToolUse warns of tools that are offered and never run, or the reverse. It says
// nothing after an error, which may hide the missing node.
func (c *compiler) checkToolUse() {
	if c.HasErrors() {
		return
	}
	if len(c.tools.runners) == 0 {
		for _, pos := range c.tools.offers {
			c.Warnf(pos, "tools-not-run", "the model may call these tools, but the flow has no node of type tools to run them; a node of type agent runs its own")
		}
	}
	if len(c.tools.offers) == 0 {
		for _, pos := range c.tools.runners {
			c.Warnf(pos, "tools-not-offered", "this node runs only tools that an llm node offers, and none has `tools`")
		}
	}
}

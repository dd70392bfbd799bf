package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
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

// namedTool resolves ENTRY, ENTRY/NAME, or a name under some entry's only. The
// entry is nil once a fault is reported, and the name is "" for a whole server.
func (s *section) namedTool(n *syntax.Node) (entry *toolEntry, name string) {
	entries := s.c.tools.entries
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
	s.c.Errorf(n.Pos, "unknown-tool", "`tools` has no entry %q%s%s", n.Text, advice, spell.HintOrList(n.Text, known, "there is"))
	return nil, ""
}

// usedTool returns the tools that n names, and has Flow.Ready check them.
func (s *section) usedTool(option string, n *syntax.Node) (nodes.Toolset, *toolEntry, string) {
	entry, name := s.namedTool(n)
	if entry == nil {
		return nil, nil, ""
	}
	for _, use := range entry.uses {
		s.use("", use.Field, use.Access, use.Pos)
	}
	s.c.readiness = append(s.c.readiness, func() error { return entry.unusable })
	if entry.server == nil {
		return entry, entry, name
	}
	some := *entry.server
	if name != "" {
		some.only = []string{name}
	}
	return &some, entry, name
}

func (s *section) Tools(option string) []nodes.Toolset {
	box := &s.c.tools
	var sets []nodes.Toolset
	var names []string
	for _, n := range s.c.words(s.value(option), "`"+option+"`") {
		set, entry, _ := s.usedTool(option, n)
		if slices.Contains(names, n.Text) {
			s.c.Errorf(n.Pos, "invalid-value", "`%s` lists %s twice", option, n.Text)
		}
		if names = append(names, n.Text); set == nil {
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
		box.offers = append(box.offers, s.pos(option))
	}
	return sets
}

func (s *section) OfferedTools() func() []nodes.Toolset {
	box := &s.c.tools
	box.runners = append(box.runners, s.at)
	for name, entry := range box.entries {
		s.mayCall(name, entry)
	}
	return func() []nodes.Toolset { return box.offered }
}

func (s *section) Tool(option string) nodes.ToolChoice {
	n := s.value(option)
	if n == nil || !s.c.isWord(n, "`"+option+"`") {
		return nodes.ToolChoice{}
	}
	set, entry, name := s.usedTool(option, n)
	switch {
	case entry == nil:
		return nodes.ToolChoice{}
	case name == "" && len(entry.server.only) == 1:
		name = entry.server.only[0]
	case name == "":
		s.Errorf(option, "unknown-tool", "%s is an MCP server; name one of its tools, as in %s/NAME", n.Text, n.Text)
	case entry.tool.RunIn != nil && s.Has("cache"):
		s.Errorf("cache", "unused-option", "a flow's result is not cached as a whole; put `cache` on the nodes inside it")
	}
	s.mayCall(name, entry)
	return nodes.ToolChoice{Name: name, From: set, Parameters: entry.parameters}
}

func (s *section) mayCall(name string, entry *toolEntry) {
	s.part.Waits = s.part.Waits || entry.asks
	s.mayRun(name, entry.flow)
}

// checkToolUse warns of half an agent. Where a node is faulty it may be the other half.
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

package dsl

import (
	"cmp"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/grammar"
)

func (f *flowTraits) model(name string) (d definition) {
	if e := f.findModel(name); e != nil {
		d.add(e.config.Fingerprint(), e.queryPrefix, e.passagePrefix)
	}
	return d
}

func (f *flowTraits) knowledgeBase(name string) (d definition) {
	written := f.declared["knowledge"].Get(name)
	f.addText(&d, name, written, false)
	if n := written.Get("embedding"); n != nil {
		d.include(f.model(n.Text))
	}
	return d
}

func (p *versionPair) describeTool(f *flowTraits, e *toolEntry) *toolTraits {
	written := f.declared["tools"].Get(e.name)
	t := &toolTraits{isPure: !slices.ContainsFunc([]string{"http", "command", "mcp", "knowledge", "memory"}, func(kind string) bool { return written.Given(kind) != nil })}
	for _, option := range grammar.Tool {
		d := &t.reaches
		if t.isPure || option.Name == "update" {
			d = &t.handling
		}
		if !slices.Contains([]string{"description", "parameters", "approve", "timeout", "only"}, option.Name) {
			f.addText(d, option.Name, written.Given(option.Name), option.Name == "expr")
		}
	}
	if n := written.Given("knowledge"); n != nil {
		t.reaches.include(f.knowledgeBase(n.Text))
	}
	if e.flow != nil {
		t.handling.include(p.flows[e.flow.graph].whole)
	}
	return t
}

// entryOf returns the entry of tools that has a tool. Any other name is taken for an MCP server's.
func (f *flowTraits) entryOf(tool string) string {
	entries := f.compiler.tools.entries
	if e := entries[tool]; e != nil && e.server == nil {
		return tool
	}
	for _, name := range sortedKeys(entries) {
		if server := entries[name].server; server != nil && server.allows(tool) {
			return name
		}
	}
	return ""
}

func (p *versionPair) traitsOf(at engine.Place, scope *engine.Scope, request *engine.Request) engine.CallTraits {
	f := p.flows[at.Graph]
	n := f.nodes[at.Node]
	traits := engine.CallTraits{Handling: n.handling.in(scope)}
	switch request.Kind {
	case engine.ModelCall:
		traits.Reaches = cmp.Or(n.models[request.Name], &definition{}).sum + n.servers.sum
	case engine.ToolCall:
		tool := cmp.Or(f.tools[f.entryOf(request.Name)], &toolTraits{})
		traits.Pure, traits.Reaches = tool.isPure, tool.reaches.in(scope)
		traits.Handling += tool.handling.in(scope)
	case engine.SubflowCall:
		traits.Pure = true
		for _, subflow := range f.graph.Nodes[n.index].Subflows {
			if subflow.Name == request.Name {
				traits.Handling += p.flows[subflow].whole.sum
			}
		}
	case engine.SearchCall, engine.ReadCall:
		if traits.Reaches = n.searches.in(scope); request.Kind == engine.SearchCall && request.Name == longTermMemory {
			traits.Reaches += f.model(longTermMemory).sum
		} else if embedder := n.models[request.Name]; embedder != nil {
			traits.Reaches += embedder.sum
		}
	}
	return traits
}

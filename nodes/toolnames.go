package nodes

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// wireName returns a name that every provider accepts. A flow's names may be in
// any script, and an MCP server's may hold dots, but providers take 64 ASCII
// letters, digits, underscores and hyphens at most.
func wireName(name string) string {
	const maxName, maxKept = 64, 50
	kept := strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || ('0' <= r && r <= '9') || ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') {
			return r
		}
		return -1
	}, name)
	if kept == name && len(name) <= maxName {
		return name
	}
	return fmt.Sprintf("tool_%.*s_%08x", maxKept, kept, crc32.ChecksumIEEE([]byte(name)))
}

// withWireNames returns the prompt with every tool's name replaced by its wireName.
func withWireNames(p Prompt) Prompt {
	p.Tools = slices.Clone(p.Tools)
	for i, tool := range p.Tools {
		if name := wireName(tool.Name); name != tool.Name {
			p.Tools[i].Name, p.Tools[i].Description = name, tool.Name+": "+tool.Description
		}
	}
	shared := true // the messages are copied only if one must change
	for i, m := range p.Messages {
		if len(m.ToolCalls) == 0 {
			continue
		}
		if shared {
			p.Messages, shared = slices.Clone(p.Messages), false
		}
		p.Messages[i].ToolCalls = renamed(m.ToolCalls, wireName)
	}
	return p
}

// ownName returns the name of the offered tool that a provider knows as wire.
func ownName(tools []ToolSpec, wire string) string {
	for _, tool := range tools {
		if wireName(tool.Name) == wire {
			return tool.Name
		}
	}
	return wire
}

func renamed(calls []value.ToolCall, rename func(string) string) []value.ToolCall {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].Name = rename(calls[i].Name)
	}
	return calls
}

package dsl

import (
	"context"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// compileMemoryTools makes a member for each action.
func compileMemoryTools(t toolCompiler) {
	e := t.entry
	actions := tool.Texts(t.Constant("memory"))
	if n := t.value("memory"); n.Kind == syntax.List && len(n.Items) == 0 {
		t.Errorf("memory", "invalid-value", "`memory` needs at least one of search, put and forget")
	}
	namespace := t.withScope(t.scope.Without("args", "a model must not choose whose memory it reaches")).Template("namespace")
	var embedder nodes.Embedder
	if slices.Contains(actions, "search") {
		embedder = nodeBuilder{t.section}.Embedder(longTermMemory)
	}
	e.members = []*toolEntry{}
	for _, action := range slices.Compact(slices.Sorted(slices.Values(actions))) {
		memory, member := nodes.MemoryTools()[action], *e
		member.members, member.parameters, member.tool = nil, memory.Parameters, new(*e.tool)
		member.tool.Name, member.tool.Description = e.name+"_"+action, strings.TrimSpace(memory.Description+" "+e.tool.Description)
		member.describeParameters()
		member.setRun(func(ctx context.Context, call *toolCall) (any, error) {
			return memory.Run(ctx, call.task, namespace, embedder, call.args, call.key)
		})
		e.members = append(e.members, &member)
	}
}

// addMembers gives a group's members what was compiled after them, and lets nodes name them.
func (t toolCompiler) addMembers() {
	e := t.entry
	for _, member := range e.members {
		name := member.tool.Name
		if taken := t.c.declared["tools"].Key(name); taken != nil {
			t.c.Errorf(taken.Pos, "invalid-name", "the entry %s has a tool called %s; give this one another name", e.name, name)
		}
		member.tool.Approval, member.tool.Updates, member.asks, member.uses = e.tool.Approval, e.tool.Updates, e.asks, e.uses
		t.c.tools.entries[name] = member
	}
}

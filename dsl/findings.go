package dsl

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/check"
	"github.com/graphrun/graphrun/internal/diag"
)

// maxFindings is how many one flow reports.
const maxFindings = 1000

// findings returns the errors, and the warnings if asked, ready to print.
func (c *compiler) findings(withWarnings bool) diag.List {
	list := slices.DeleteFunc(slices.Clone(c.List), func(d Diagnostic) bool { return !withWarnings && !isError(d) })
	if withWarnings {
		if c.checker != nil {
			list = append(c.withoutGuardedNulls(list), c.checker.Warnings()...)
		}
		list = slices.Concat(list, check.Secrets(c.file), c.file.CheckIgnores())
	}
	list = c.file.Finish(list)
	if len(list) > maxFindings {
		rest := list[maxFindings:]
		last := Diagnostic{Pos: rest[0].Pos, Severity: diag.Warning, Code: "limit", Message: "from here on, findings are left out; there are too many to be of use"}
		if rest.HasErrors() {
			last.Severity = diag.Error
		}
		list = append(list[:maxFindings], last)
	}
	check.Redact(list)
	return list
}

func isError(d Diagnostic) bool { return d.Severity == diag.Error }

// withoutGuardedNulls drops the warnings about nullable values that earlier
// nodes and edges have set or tested. That is known only once all are compiled,
// so they are compiled again, each in a scope that knows it.
func (c *compiler) withoutGuardedNulls(list diag.List) diag.List {
	isNullable := func(d Diagnostic) bool { return d.Code == "nullable-use" }
	if !slices.ContainsFunc(list, isNullable) {
		return list
	}
	again, shared := *c, *c.build
	again.build = &shared // what the second pass opens or offers is thrown away
	again.tools.offered = slices.Clone(c.tools.offered)
	again.List, again.notNull = nil, c.checker.NotNull()
	again.graph = &engine.Graph{Fields: c.graph.Fields, Conversation: c.graph.Conversation}
	again.outline = check.Outline{Graph: again.graph, Fields: c.outline.Fields}
	top := *c.top
	top.c = &again
	again.compileNodes(again.entries(top.value("nodes"), "`nodes`"))
	again.compileEdges(&top)
	remain := map[diag.Pos]bool{}
	for _, d := range again.List {
		remain[d.Pos] = true
	}
	return slices.DeleteFunc(list, func(d Diagnostic) bool { return isNullable(d) && c.inSteps[d.Pos] && !remain[d.Pos] })
}

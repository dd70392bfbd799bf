package dsl

import (
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// maxFindings is the most that one flow reports.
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

func isNullableUse(d Diagnostic) bool { return d.Code == "nullable-use" }

// A nullRecheck is a node, or all the edges, that warned of a possible null.
type nullRecheck struct {
	unit  int
	found diag.List
}

// withoutGuardedNulls drops the warnings about nullable values that earlier nodes and
// edges have set or tested. That is known only once the whole graph is compiled, so
// the parts that warned are compiled again with that knowledge.
func (c *compiler) withoutGuardedNulls(list diag.List) diag.List {
	if len(c.rechecks) == 0 {
		return list
	}
	again, shared := *c, *c.build
	again.build = &shared // what the second pass opens or offers is thrown away
	again.tools.offered = slices.Clone(c.tools.offered)
	again.List, again.references, again.notNull, again.expressions = nil, nil, c.checker.NotNull(), 0
	again.graph = &engine.Graph{Fields: c.graph.Fields, Conversation: c.graph.Conversation}
	again.outline = check.Outline{Flow: again.graph, Fields: c.outline.Fields}
	guarded := map[diag.Pos]bool{}
	for _, recheck := range c.rechecks {
		again.compileUnit(recheck.unit)
		for _, d := range recheck.found {
			guarded[d.Pos] = true
		}
	}
	for _, d := range again.List {
		delete(guarded, d.Pos)
	}
	return slices.DeleteFunc(list, func(d Diagnostic) bool { return isNullableUse(d) && guarded[d.Pos] })
}

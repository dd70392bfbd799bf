package dsl

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
)

// maxFindings is the most that one flow reports.
const maxFindings = 1000

// findings returns the errors, and the warnings if asked, ready to print.
func (c *compiler) findings(withWarnings bool) diag.List {
	list := slices.DeleteFunc(slices.Clone(c.List), func(d Diagnostic) bool { return !withWarnings && d.Severity != diag.Error })
	if withWarnings {
		if c.checker != nil {
			list = append(c.withoutGuardedNulls(list), c.checker.Warnings()...)
		}
		list = slices.Concat(list, check.Secrets(c.file), c.file.CheckIgnores())
		for _, f := range c.included {
			list = append(list, check.Secrets(f.File)...)
		}
		list = c.withoutUnusedWarnings(list)
	}
	list = c.finish(list)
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

func isNullableUse(d Diagnostic) bool { return d.Code == "nullable-use" }

// withoutGuardedNulls drops the warnings about nullable values that earlier nodes and
// edges have set or tested. That is known only once the whole graph is compiled, so
// the parts that warned are compiled again with that knowledge.
func (c *compiler) withoutGuardedNulls(list diag.List) diag.List {
	if len(c.rechecks) == 0 {
		return list
	}
	again := c.scratch()
	again.notNull = c.checker.NotNull()
	guarded := map[diag.Pos]bool{}
	for unit, found := range c.rechecks {
		again.compileUnit(unit)
		for _, d := range found {
			guarded[d.Pos] = true
		}
	}
	for _, d := range again.List {
		delete(guarded, d.Pos)
	}
	return slices.DeleteFunc(list, func(d Diagnostic) bool { return isNullableUse(d) && guarded[d.Pos] })
}

// scratch returns a copy for compiling a part again. What that reports, opens or offers is thrown away.
func (c *compiler) scratch() *compiler {
	again, shared := *c, *c.build
	again.build, shared.index = &shared, nil
	again.tools.offered = slices.Clone(c.tools.offered)
	again.List, again.references, again.expressions = nil, nil, 0
	again.graph = &engine.Graph{Fields: c.graph.Fields, Conversation: c.graph.Conversation, FixedVars: map[string]any{}}
	again.outline = check.Outline{Flow: again.graph, Fields: c.outline.Fields}
	return &again
}

// maxHinted is the number of findings after which no more spelling hints are given:
// each costs a search of all the flow's names.
const maxHinted = 200

// hint is diag.Spelling, while there are few findings.
func (c *compiler) hint(word string, names func() []string, lead string) diag.Hint {
	if len(c.List) > maxHinted {
		return diag.Hint{}
	}
	return diag.Spelling(word, names(), lead)
}

// namesIn returns the keys of m, and more, for a hint.
func namesIn[V any](m map[string]V, more ...string) func() []string {
	return func() []string { return append(sortedKeys(m), more...) }
}

// withFlowHints improves the messages of an expression's problems, where the flow's
// own names show the cause.
func (c *compiler) withFlowHints(text string, problems []exprs.Problem) []exprs.Problem {
	if len(problems) == 0 {
		return nil
	}
	first := &problems[0]
	if at := strings.Index(text, "${{"); at >= 0 && at < first.Offset && first.Code == "expr-syntax" {
		first.Message += " (an expression stands in one pair of braces: ${…}, not ${{…}})"
	}
	// A hyphen in a name is read as a minus, which leaves both halves unknown.
	name := text[first.Offset:]
	name = name[:strings.IndexFunc(name+" ", func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })]
	_, isField := c.fields[name]
	_, isVar := c.vars[name]
	if !strings.Contains(name, "-") || !strings.HasSuffix(text[:first.Offset], ".") || !isField && !isVar && !c.isNode(name) {
		return problems
	}
	first.Length, first.Message = len(name), fmt.Sprintf("the - in %s is read as a minus; write [%[1]q] in place of .%[1]s", name)
	first.Fix = diag.Fix{}
	end := first.Offset + first.Length
	return append(problems[:1], slices.DeleteFunc(problems[1:], func(p exprs.Problem) bool { return p.Offset < end })...)
}

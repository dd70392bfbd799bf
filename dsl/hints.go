package dsl

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// maxHinted is the number of findings after which no more spelling hints are given:
// each costs a search of all the flow's names.
const maxHinted = 200

// hint suggests the name nearest to word. Failing that, and if lead is not "", it
// lists the names after lead.
func (c *compiler) hint(word string, names func() []string, lead string) string {
	switch {
	case len(c.List) > maxHinted:
		return ""
	case lead == "":
		return spell.Hint(word, names())
	default:
		return spell.HintOrList(word, names(), lead)
	}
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
	if !strings.Contains(name, "-") || !strings.HasSuffix(text[:first.Offset], ".") || !isField && !isVar && !c.nodes[name] {
		return problems
	}
	first.Length, first.Message = len(name), fmt.Sprintf("the - in %s is read as a minus; write [%[1]q] in place of .%[1]s", name)
	end := first.Offset + first.Length
	return append(problems[:1], slices.DeleteFunc(problems[1:], func(p exprs.Problem) bool { return p.Offset < end })...)
}

package dsl

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// placeholderPattern finds a name written as other template languages write it, or
// bare as a whole value. Exactly one of its groups matches.
var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	const name, path = `[\pL\pN_]+`, `(?:\.[\pL\pN_]+)`
	return regexp.MustCompile(`\{\{ *(` + name + path + `*) *\}\}|\{(` + name + path + `*)\}|` +
		`\$((?:state|vars)` + path + `+)|\A((?:state|vars)` + path + `+)\n?\z`)
})

// checkPlaceholders warns of template text, such as {{ state.topic }}, that names
// a value of this flow and yet would be sent as it stands.
func (v valueCompiler) checkPlaceholders(n *syntax.Node) {
	const mostPerText = 100
	if v.fixed || !v.owner.isKnownNode() || n.Kind != syntax.String {
		return
	}
	plain := withoutExpressions(n.Text)
	if !strings.Contains(plain, "state.") && !strings.Contains(plain, "vars.") && !strings.Contains(plain, "{") {
		return // compiling the pattern takes a twentieth of a short run
	}
	for _, m := range placeholderPattern().FindAllStringSubmatchIndex(plain, mostPerText) {
		group := 2 + slices.IndexFunc(m[2:], func(offset int) bool { return offset >= 0 })
		if meant := v.meantBy(n.Text[m[group]:m[group+1]]); meant != "" {
			written := strings.TrimSpace(n.Text[m[0]:m[1]])
			v.c.Warnf(n.Span(m[0], len(written)), "literal-placeholder", "%s is plain text here; for the value, write %s", written, diag.Replace(written, "${"+meant+"}", false))
		}
	}
}

// meantBy returns the expression that a name stands for, or "" if there is none.
func (v valueCompiler) meantBy(name string) string {
	root, rest, _ := strings.Cut(name, ".")
	member, _, _ := strings.Cut(rest, ".")
	isField := func(name string) bool { _, declared := v.c.fields[name]; return declared }
	_, isVar := v.c.vars[member]
	switch {
	case root == "state" && isField(member), root == "vars" && isVar, name == "input", root == "item" && v.owner.forEach:
		return name
	case isField(root) && !v.writes(root): // a prompt may use {name} to show the form of the answer
		return "state." + name
	default:
		return ""
	}
}

// writes reports whether an option of the node names the field as its output.
func (v valueCompiler) writes(field string) bool {
	return slices.ContainsFunc(v.options, func(o nodes.Option) bool {
		return (o.Kind == nodes.WriteField || o.Kind == nodes.EditField) &&
			slices.ContainsFunc(v.node.Get(o.Name).OneOrMany(), func(n *syntax.Node) bool { return n.Text == field })
	})
}

// withoutExpressions blanks each ${…}, and keeps the offsets of the rest.
func withoutExpressions(text string) string {
	blanked, depth := []byte(text), 0
	for i := range blanked {
		if text[i] == '{' && (depth > 0 || i > 0 && text[i-1] == '$') {
			depth++
		}
		if depth > 0 {
			blanked[i] = ' '
		}
		if text[i] == '}' && depth > 0 {
			depth--
		}
	}
	return string(blanked)
}

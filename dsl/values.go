package dsl

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A valueCompiler compiles the value of one option against the type that it
// must have. Its methods return nil once they have reported a fault.
type valueCompiler struct {
	*section
	name  string // of the option
	what  string // for messages: `top_k`, state.count
	fixed bool   // known before any run: only free text is a template, and other scalars may stand for text
}

func (s *section) values(option string) valueCompiler {
	return valueCompiler{section: s, name: option, what: "`" + option + "`"}
}

// compile takes the first of types that suits how n is written.
func (v valueCompiler) compile(n *syntax.Node, types ...value.Type) nodes.Template {
	switch {
	case n.Kind == syntax.Invalid:
		return nil
	case n.Kind == syntax.List:
		return v.list(n, types)
	case n.Kind == syntax.Map:
		return v.mapping(n, types)
	case n.Kind == syntax.String && strings.Contains(n.Text, "${") && (!v.fixed || slices.ContainsFunc(types, takesAnyText)):
		v.checkPlaceholders(n)
		v.fixed = false // its result is not what was written
		return v.template(n, types)
	}
	scalar := v.scalar(n, n.Value(), types)
	if scalar != nil {
		v.checkPlaceholders(n)
	}
	return scalar
}

func takesAnyText(t value.Type) bool {
	return t.Kind == value.Any || t.Kind == value.String && len(t.Enum) == 0
}

func (v valueCompiler) scalar(n *syntax.Node, written any, types []value.Type) nodes.Template {
	// Of several types, the one that is no list was meant.
	meant := types[max(slices.IndexFunc(types, func(t value.Type) bool { return t.Elem == nil && t.Kind != value.Messages }), 0)]
	if v.fixed && meant.Kind == value.String && n.Kind != syntax.Null {
		written = n.Text
	}
	if slices.ContainsFunc(types, func(t value.Type) bool { _, err := t.Coerce(written); return err == nil }) {
		return constant{written}
	}
	_, err := meant.Coerce(written)
	text, isText := written.(string)
	switch {
	case isText && meant.Kind == value.String && len(meant.Enum) > 0:
		v.c.Errorf(n.Pos, "enum-value", "%s cannot be %q%s", v.what, text, v.c.hint(text, func() []string { return enumNames(meant) }, "it is one of"))
	case len(meant.Enum) > 0 && !isText:
		v.c.Errorf(n.Pos, "enum-value", "%s: %v", v.what, err)
	default:
		v.c.Errorf(n.Pos, "type-mismatch", "%s: %v%s", v.what, err, v.mismatchHint(n, meant))
	}
	return nil
}

func (v valueCompiler) mismatchHint(n *syntax.Node, meant value.Type) string {
	switch {
	case meant.Kind == value.String && n.Kind != syntax.Null:
		return "; put it in quotes"
	case n.Kind == syntax.Null:
		return ""
	case meant.Kind == value.Bool:
		return "; write true or false"
	case !v.fixed && (strings.Contains(n.Text, "state.") || strings.Contains(n.Text, "vars.")):
		return "; an expression here is written ${…}"
	default:
		return n.MapHint()
	}
}

func enumNames(t value.Type) []string {
	names := make([]string, len(t.Enum))
	for i, v := range t.Enum {
		names[i] = value.Text(v)
	}
	return names
}

func (v valueCompiler) template(n *syntax.Node, types []value.Type) nodes.Template {
	e := v.parse(n, v.scopeNow().Template)
	if e == nil {
		return nil
	}
	if text, ok := e.Constant(); ok {
		return v.scalar(n, text, types)
	}
	if !v.fits(n, e, types...) {
		return nil
	}
	return expression{e, n.Pos}
}

func (v valueCompiler) scopeNow() *exprs.Scope {
	if len(v.c.List) > maxHinted {
		return v.scope.WithoutHints()
	}
	return v.scope
}

// parse compiles the text of n, reports its problems and notes what it reads.
func (v valueCompiler) parse(n *syntax.Node, compile func(string) (*exprs.Expr, []exprs.Problem)) *exprs.Expr {
	var e *exprs.Expr
	if v.c.admitExpressions(n) {
		var problems []exprs.Problem
		e, problems = compile(n.Text)
		v.report(n, "", v.c.explained(n.Text, problems))
	}
	if e == nil {
		// What it would have read is unknown, so nothing is called unread.
		v.use("", "", check.Read, n.Pos)
		return nil
	}
	for _, read := range e.Reads() {
		if read.Root == "state" {
			before, after := strings.TrimSpace(n.Text[:read.Offset]), strings.TrimSpace(n.Text[read.Offset+read.Length:])
			v.use("", read.Field, check.Read, n.Span(read.Offset, read.Length)).Whole = strings.HasSuffix(before, "${") && strings.HasPrefix(after, "}")
		}
	}
	return e
}

// admitExpressions counts those of n. Each takes kilobytes once compiled, and
// aliases can repeat one without end.
func (c *compiler) admitExpressions(n *syntax.Node) bool {
	const maxExpressions = 100_000
	before := c.expressions
	if c.expressions += max(strings.Count(n.Text, "${"), 1); before <= maxExpressions && c.expressions > maxExpressions {
		c.Errorf(n.Pos, "limit", "a flow may hold %d expressions at most", maxExpressions)
	}
	return c.expressions <= maxExpressions
}

func (v valueCompiler) report(n *syntax.Node, prefix string, problems []exprs.Problem) {
	for _, p := range problems {
		severity := diag.Error
		if p.Warning {
			severity = diag.Warning
		}
		v.c.List = append(v.c.List, diag.Diagnostic{Pos: n.Span(p.Offset, p.Length), Severity: severity, Code: p.Code, Message: prefix + p.Message})
	}
}

// fits reports whether e suits one of types, and otherwise why it does not suit
// the one that was probably meant: the first for a list, else the last.
func (v valueCompiler) fits(n *syntax.Node, e *exprs.Expr, types ...value.Type) bool {
	var blame []exprs.Problem
	for i, t := range types {
		problems := e.Fits(t)
		if !slices.ContainsFunc(problems, func(p exprs.Problem) bool { return !p.Warning }) {
			v.report(n, v.what+": ", problems)
			return true
		}
		if i == 0 || !e.IsList() {
			blame = problems
		}
	}
	v.report(n, v.what+": ", blame)
	return false
}

package dsl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/check"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// A valueCompiler compiles the value of one option against the type that it must have.
// Its methods return nil after reporting an error.
type valueCompiler struct {
	*section
	what  string // for messages: `top_k`, state.count
	fixed bool   // the option is a Constant: only free text may be a template, and any scalar may stand for text
}

func (s *section) values(option string) valueCompiler {
	return valueCompiler{section: s, what: "`" + option + "`"}
}

// compile takes the first of types that suits how n is written.
func (v valueCompiler) compile(n *syntax.Node, types ...value.Type) nodes.Template {
	switch v.offerValues(n, types); {
	case n.Kind == syntax.Invalid:
		return nil
	case n.Kind == syntax.List:
		return v.list(n, types)
	case n.Kind == syntax.Map:
		return v.mapping(n, types)
	case n.Kind == syntax.String && strings.Contains(n.Text, "${") && (!v.fixed || slices.ContainsFunc(types, takesAnyText)):
		v.checkPlaceholders(n)
		v.fixed = false // a template's result must not be replaced by its source text
		return v.template(n, types)
	}
	scalar := v.scalar(n, n.Value(), types)
	if scalar != nil {
		v.checkPlaceholders(n)
	}
	return scalar
}

func takesAnyText(t value.Type) bool {
	return t.Kind == value.Any || t.Kind == value.String && len(t.Enum) == 0 && !t.Date
}

func (v valueCompiler) scalar(n *syntax.Node, written any, types []value.Type) nodes.Template {
	// A scalar was meant as the first type that is not a list.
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
		v.c.Errorf(n.Pos, "enum-value", "%s cannot be %q%s", v.what, text, v.c.hint(text, func() []string { return lists.Map(meant.Enum, value.Text) }, "it is one of"))
	case len(meant.Enum) > 0 && !isText:
		v.c.Errorf(n.Pos, "enum-value", "%s: %v", v.what, err)
	default:
		v.c.Errorf(n.Pos, "type-mismatch", "%s: %v%s", v.what, err, v.mismatchHint(n, meant))
	}
	return nil
}

func (v valueCompiler) mismatchHint(n *syntax.Node, meant value.Type) diag.Hint {
	switch {
	case meant.Date:
		return diag.Hint{}
	case meant.File:
		return diag.Advice("; a flow cannot name a path: give it a file field, such as ${state.scan}, and fill that with --set scan=@PATH")
	case n.Kind == syntax.Null:
		return diag.Hint{}
	case meant.Kind == value.String && n.Kind != syntax.String:
		return diag.Replace(n.Text, `"`+n.Text+`"`, true).Saying("; put it in quotes")
	case meant.Kind == value.String:
		return diag.Advice("; put it in quotes")
	case meant.Kind == value.Bool:
		return diag.Advice("; write true or false")
	case !v.fixed && (strings.Contains(n.Text, "state.") || strings.Contains(n.Text, "vars.")):
		return diag.Advice("; an expression here is written ${…}")
	default:
		return n.MapHint()
	}
}

func (v valueCompiler) template(n *syntax.Node, types []value.Type) nodes.Template {
	e := v.parse(n, true, types...)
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

// parse compiles the text of n, reports its problems and records what it reads.
func (v valueCompiler) parse(n *syntax.Node, isTemplate bool, wanted ...value.Type) *exprs.Expr {
	scope, compile := v.scope, (*exprs.Scope).Compile
	if isTemplate {
		compile = (*exprs.Scope).Template
	}
	if len(v.c.List) > maxHinted {
		scope = scope.WithoutHints()
	}
	var e *exprs.Expr
	if v.c.countExpressions(n) {
		v.c.index.Expression(inspect.Expression{Node: n, Scope: v.scope, IsTemplate: isTemplate, Wanted: wanted, Of: v.c, Arguments: v.owner.argumentsOf})
		var problems []exprs.Problem
		e, problems = compile(scope, n.Text)
		v.report(n, "", v.c.withFlowHints(n.Text, problems))
	}
	if e == nil {
		// It might have read any field, so none may be reported as unread.
		v.owner.use(nil, "", check.Read, n.Pos)
		return nil
	}
	for _, read := range e.Reads() {
		switch read.Root {
		case "vars":
			v.uses(inspect.Var, read.Field)
		case "state":
			before, after := strings.TrimSpace(n.Text[:read.Offset]), strings.TrimSpace(n.Text[read.Offset+read.Length:])
			use := v.owner.use(nil, read.Field, check.Read, n.Span(read.Offset, read.Length))
			use.Whole, use.Position = strings.HasSuffix(before, "${") && strings.HasPrefix(after, "}"), subscript(before, after)
		}
	}
	return e
}

// subscript returns how the text around a list picks one element by position, or "".
func subscript(before, after string) string {
	var position string
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(after, "?."), "["); ok {
		position, _, _ = strings.Cut(rest, "]")
	} else if rest, ok := strings.CutPrefix(after, ","); ok && strings.HasSuffix(before, "get(") {
		position, _, _ = strings.Cut(rest, ")")
	}
	if strings.Contains(position, ":") { // a slice
		return ""
	}
	return strings.TrimSpace(position)
}

// countExpressions adds the expressions of n to the count, and reports whether that is
// within the limit. Each takes kilobytes once compiled, and YAML aliases can repeat
// one any number of times.
func (c *compiler) countExpressions(n *syntax.Node) bool {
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
		v.c.List = append(v.c.List, diag.Diagnostic{Pos: n.Span(p.Offset, p.Length), Severity: severity, Code: p.Code, Message: prefix + p.Message, Fix: p.Fix})
	}
}

// fits reports whether e suits one of types, and otherwise why it does not suit
// the one that was probably meant: the first for a list, else the last.
func (v valueCompiler) fits(n *syntax.Node, e *exprs.Expr, types ...value.Type) bool {
	var likeliest []exprs.Problem
	for i, t := range types {
		problems := e.Fits(t)
		if !slices.ContainsFunc(problems, func(p exprs.Problem) bool { return !p.Warning }) {
			v.report(n, v.what+": ", problems)
			return true
		}
		if i == 0 || !e.IsList() {
			likeliest = problems
		}
	}
	v.report(n, v.what+": ", likeliest)
	return false
}

func (v valueCompiler) text(n *syntax.Node, notEmpty bool) nodes.Template {
	if !v.c.isScalar(n, v.what) {
		return nil
	}
	v.checkPlaceholders(n)
	if notEmpty && n.Text == "" {
		v.c.Errorf(n.Pos, "invalid-value", "%s is empty", v.what)
	}
	if !strings.Contains(n.Text, "${") {
		return constant{n.Text}
	}
	e := v.parse(n, true)
	if e == nil {
		return nil
	}
	if notEmpty {
		v.report(n, v.what+": ", e.NotNull())
	}
	if text, ok := e.Constant(); ok {
		return constant{text}
	}
	return expression{e, n.Pos}.asText()
}

// setting compiles a value of the option's type, within the option's bounds.
func (v valueCompiler) setting(n *syntax.Node, option *nodes.Option) nodes.Template {
	types := []value.Type{option.Type}
	if option.Type.Kind == value.List {
		types = append(types, *option.Type.Elem)
	}
	return v.checked(v.compile(n, types...), n.Pos, func(result any) (any, error) {
		if _, isList := value.Elements(result); !isList && option.Type.Kind == value.List {
			result = []any{result}
		}
		result, err := option.Type.Coerce(result)
		if err == nil {
			err = checkBounds(option, result)
		}
		return result, err
	})
}

// checked applies convert to a template's result: now, if it is a constant.
func (v valueCompiler) checked(t nodes.Template, pos diag.Pos, convert func(any) (any, error)) nodes.Template {
	named := func(result any) (any, error) {
		result, err := convert(result)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.what, err)
		}
		return result, nil
	}
	known, isConstant := t.(constant)
	switch {
	case t == nil:
		return nil
	case !isConstant:
		return converted{t, named, pos}
	}
	result, err := named(known.value)
	if err != nil {
		v.c.Errorf(pos, "invalid-value", "%v", err)
		return nil
	}
	return constant{result}
}

func checkBounds(option *nodes.Option, v any) error {
	number, isNumber := v.(float64)
	if whole, ok := v.(int); ok {
		number, isNumber = float64(whole), true
	}
	switch {
	case isNumber && option.Min != nil && number < *option.Min:
		return fmt.Errorf("must be at least %v, not %v", *option.Min, v)
	case isNumber && option.Max != nil && number > *option.Max:
		return fmt.Errorf("must be at most %v, not %v", *option.Max, v)
	default:
		return nil
	}
}

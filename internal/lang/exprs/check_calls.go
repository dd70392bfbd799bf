package exprs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

func (c *checker) builtin(n *ast.BuiltinNode) *typ {
	if isLoop(n.Name) {
		return c.loop(n)
	}
	return c.function(n, n.Name, n.Arguments)
}

func isLoop(name string) bool { return builtin.Builtins[builtin.Index[name]].Predicate }

func (c *checker) call(n *ast.CallNode) *typ {
	rewriteNameOfDate(n)
	if callee, isMethod := n.Callee.(*ast.MemberNode); isMethod {
		return c.method(n, callee)
	}
	return c.function(n, calleeName(n), n.Arguments)
}

// rewriteNameOfDate turns t.Weekday().String() into t.Format("Monday"), and likewise
// for a month, since both are plain ints here.
func rewriteNameOfDate(n *ast.CallNode) {
	callee, isMethod := n.Callee.(*ast.MemberNode)
	if !isMethod || calleeName(n) != "String" || len(n.Arguments) > 0 {
		return
	}
	inner, isCall := callee.Node.(*ast.CallNode)
	if !isCall || len(inner.Arguments) > 0 {
		return
	}
	layout, named := map[string]string{"Weekday": "Monday", "Month": "January"}[calleeName(inner)]
	if part, isMethod := inner.Callee.(*ast.MemberNode); isMethod && named {
		part.Property = &ast.StringNode{Value: "Format"}
		n.Callee, n.Arguments = part, []ast.Node{&ast.StringNode{Value: layout}}
	}
}

// calleeName returns the name of the function or method that n calls.
func calleeName(n *ast.CallNode) string {
	if member, isMethod := n.Callee.(*ast.MemberNode); isMethod {
		name, _ := literal(member.Property)
		return as[string](name)
	}
	return as[*ast.IdentifierNode](n.Callee).Value
}

func (c *checker) function(n ast.Node, name string, args []ast.Node) *typ {
	f, known := functions()[name]
	if !known {
		c.checkAll(args)
		return c.reportToken(n, codeUnknownFunction, "unknown function %q%s", name, functionHint(name))
	}
	return c.apply(n, name, f, args)
}

func functionHint(name string) diag.Hint {
	fromOtherLanguages := map[string]string{
		"length": "len", "size": "len", "str": "string", "toString": "string", "number": "float", "parseFloat": "float",
		"strip": "trim", "toLowerCase": "lower", "toUpperCase": "upper", "append": "concat", "push": "concat", "json": "toJSON",
	}
	if ours, known := fromOtherLanguages[name]; known {
		return diag.DidYouMean(name, ours, false)
	}
	return diag.Spelling(name, functionNames(), "")
}

func (c *checker) apply(n ast.Node, name string, f function, args []ast.Node) *typ {
	if len(args) < f.least() || len(args) > len(f.params) && !f.variadic {
		c.checkAll(args)
		return c.reportToken(n, codeMismatch, "%s takes %s, not %d", name, f.arity(), len(args))
	}
	types := make([]*typ, len(args))
	for i, arg := range args {
		types[i] = c.expect(arg, f.param(i), name)
	}
	switch name {
	case "sort":
		if key := types[0].element(); !key.may(kindOrdered | kindBool) {
			c.report(args[0], codeMismatch, "sort cannot order values of type %s; name a field, as in sortBy(list, .score)", key)
		}
		c.order(args[1:])
	case "has_tool_calls":
		if element := types[0].element(); !element.may(kindKeyed) || element.shape != nil && element.field("role") == nil {
			c.report(args[0], codeMismatch, "%s needs messages, but %s", name, c.describe(args[0], types[0]))
		}
	case "max", "min", "mean", "median":
		for i, t := range types {
			if !leaf(t).may(kindNumeric) {
				return c.report(args[i], codeMismatch, "%s needs numbers, but %s", name, c.describe(args[i], t))
			}
		}
	case "Format":
		if layout, _ := literal(args[0]); isForeignLayout(as[string](layout)) {
			c.report(args[0], codeSyntax, "Format would print this as it stands; write how 2006-01-02 15:04:05 should look, as in \"2006-01-02\"")
		}
	case "duration", "date":
		c.tryLiterals(n, f, args)
	}
	return f.result(types)
}

// isForeignLayout reports whether text is a layout of strftime, Java or JavaScript.
func isForeignLayout(text string) bool {
	return slices.ContainsFunc([]string{"%Y", "%m", "%d", "%H", "%A", "YY", "yyyy", "MM-dd", "MM-DD", "HH:mm"}, func(part string) bool {
		return strings.Contains(text, part)
	})
}

// tryLiterals runs a parsing function on literals now, to report a bad one early.
func (c *checker) tryLiterals(n ast.Node, f function, args []ast.Node) {
	if len(args) > 2 { // a time zone may be known only where the flow runs
		return
	}
	values := make([]any, len(args))
	for i, arg := range args {
		if values[i], _ = literal(arg); kindOf(values[i]) != kindText {
			return
		}
	}
	defer func() {
		if cause := recover(); cause != nil { // from fail
			c.report(n, codeMismatch, "%s", shorten(fmt.Sprint(cause), maxMessage))
		}
	}()
	f.run(values)
}

func (c *checker) order(args []ast.Node) {
	for _, arg := range args {
		if v, ok := literal(arg); ok && v != "asc" && v != "desc" {
			c.report(arg, codeEnum, "%v", errOrder)
		}
	}
}

func (c *checker) method(n *ast.CallNode, callee *ast.MemberNode) *typ {
	base, mayBeNull := c.receiver(callee.Node, isOptional(n))
	name := calleeName(n)
	m, known := methods()[name]
	if known && base.may(m.receiver) {
		return c.apply(n, name, m, n.Arguments).withNull(mayBeNull)
	}
	c.checkAll(n.Arguments)
	if base.kind == kindNever {
		return base
	}
	return c.reportToken(n, codeUnknownFunction, "%s has no method %q%s", base, name, methodHint(base, name, c.quote(callee.Node)))
}

func methodHint(base *typ, name, text string) diag.Hint {
	if base.is(kindTime | kindDuration) {
		return diag.Spelling(name, slices.Collect(maps.Keys(methods())), "")
	}
	if _, isBuiltin := builtin.Index[name]; isBuiltin {
		return diag.Advice(fmt.Sprintf("; write %s(%s, …) or %[2]s | %[1]s(…)", name, text))
	}
	for _, operator := range []string{"contains", "startsWith", "endsWith", "matches"} {
		if strings.EqualFold(name, operator) || name == "includes" {
			return diag.Advice(fmt.Sprintf(`; write %s %s "…"`, text, operator))
		}
	}
	return diag.Advice(functionHint(name).Text) // it is no method either
}

// loop checks a function that runs a predicate over a list.
func (c *checker) loop(n *ast.BuiltinNode) *typ {
	element := c.expect(n.Arguments[0], kindList, n.Name).element()
	switch n.Name {
	case "reduce":
		return c.reduce(n, element)
	case "map":
		result, _ := c.predicate(n, loop{element: element}, kindAny)
		return listOf(result)
	case "sum":
		result, _ := c.predicate(n, loop{element: element}, kindNumeric)
		return union(intType, withoutEnum(result))
	case "groupBy":
		c.predicate(n, loop{element: element}, kindAny)
		return mapOf(listOf(element))
	case "sortBy":
		c.predicate(n, loop{element: element}, kindOrdered|kindBool)
		for _, order := range n.Arguments[2:] {
			c.expect(order, kindText, n.Name)
		}
		c.order(n.Arguments[2:])
		return listOf(element)
	}
	_, passing := c.predicate(n, loop{element: element}, kindBool)
	switch n.Name {
	case "filter":
		return listOf(passing)
	case "find", "findLast":
		return passing.withNull(true)
	case "findIndex", "findLastIndex":
		return intType.withNull(true)
	case "count":
		return intType
	default:
		return boolType
	}
}

// predicate checks the body of a loop, which must give one of the kinds. It
// returns the body's type, and that of the elements for which the body is true.
func (c *checker) predicate(n *ast.BuiltinNode, current loop, kinds kind) (result, passing *typ) {
	if len(n.Arguments) == 1 { // count and sum then take the elements themselves
		if !current.element.may(kinds) {
			hint := fmt.Sprintf("; say what to take from each element, as in %s(list, …)", n.Name)
			if n.Name == "count" {
				hint = "; for the length write len()"
			}
			return c.report(n.Arguments[0], codeMismatch, "%s needs a list of %s, but %s%s",
				n.Name, kinds, c.describe(n.Arguments[0], listOf(current.element)), hint), neverType
		}
		return current.element.withNull(false), current.element
	}
	c.loops = append(c.loops, current)
	defer func() { c.loops = c.loops[:len(c.loops)-1] }()
	body := predicateBody(n)
	result = c.expect(body, kinds, n.Name)
	return result, c.narrowed(current.element, c.facts[body].ifTrue)
}

func predicateBody(n *ast.BuiltinNode) ast.Node { return as[*ast.PredicateNode](n.Arguments[1]).Node }

// reduce first assumes that #acc keeps the type of its initial value. If the body
// gives another type, it is checked again with an #acc of any type.
func (c *checker) reduce(n *ast.BuiltinNode, element *typ) *typ {
	acc := element
	if len(n.Arguments) == 3 {
		acc = c.check(n.Arguments[2])
	}
	if acc.kind == kindNull || acc.kind == kindObject && acc.shape.declared == nil {
		acc = anyType
	}
	reported := len(c.problems)
	result, _ := c.predicate(n, loop{element, acc}, kindAny)
	if result = union(acc, result); result.kind == kindAny && acc.kind != kindAny {
		c.problems = c.problems[:reported]
		c.predicate(n, loop{element, anyType}, kindAny)
	}
	return result
}

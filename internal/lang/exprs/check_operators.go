package exprs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

func (c *checker) unary(n *ast.UnaryNode) *typ {
	if n.Operator == "-" || n.Operator == "+" {
		return withoutEnum(c.expect(n.Node, kindNumeric|kindDuration, n.Operator))
	}
	c.expect(n.Node, kindBool, n.Operator)
	c.recordFacts(n, c.facts[n.Node].negated())
	return boolType
}

// withoutEnum drops a type's enum, since the result of arithmetic may lie outside it.
func withoutEnum(t *typ) *typ {
	if t.enum == nil {
		return t
	}
	return &typ{kind: t.kind, nullable: t.nullable}
}

func (c *checker) binary(n *ast.BinaryNode) *typ {
	switch n.Operator {
	case "&&", "and", "||", "or":
		c.logical(n)
	case "==", "!=":
		c.equality(n)
	case "<", "<=", ">", ">=":
		c.ordering(n)
	case "in":
		c.membership(n)
	case "contains", "startsWith", "endsWith", "matches":
		c.textTest(n)
	case "??":
		return c.coalesce(n)
	case "..":
		return c.numberRange(n)
	default:
		return c.arithmetic(n)
	}
	return boolType
}

func (c *checker) logical(n *ast.BinaryNode) {
	// a || b is !(!a && !b), so one rule serves both.
	orient := nullFacts.negated
	if n.Operator == "&&" || n.Operator == "and" {
		orient = func(f nullFacts) nullFacts { return f }
	}
	c.expect(n.Left, kindBool, n.Operator)
	left := orient(c.facts[n.Left])
	c.assuming(left.ifTrue, func() { c.expect(n.Right, kindBool, n.Operator) })
	c.recordFacts(n, orient(left.and(orient(c.facts[n.Right]))))
}

func (c *checker) equality(n *ast.BinaryNode) {
	left, right := c.check(n.Left), c.check(n.Right)
	if !mayEqual(left, right) {
		c.report(n, codeMismatch, "%s and %s, so they are never equal", c.describe(n.Left, left), c.describe(n.Right, right))
		return
	}
	if right.kind == kindNull {
		c.expectNullable(n.Left)
	} else if left.kind == kindNull {
		c.expectNullable(n.Right)
	}
	c.inEnum(n.Left, left, n.Right)
	c.inEnum(n.Right, right, n.Left)
	known := c.factsOfEqual(n.Left, n.Right, right).with(c.factsOfEqual(n.Right, n.Left, left))
	if n.Operator == "!=" {
		known = known.negated()
	}
	c.recordFacts(n, known)
}

func mayEqual(a, b *typ) bool {
	return a.kind == kindNull || b.kind == kindNull || b.kind == kindNever || a.may(comparableKinds(b.kind))
}

// comparableKinds adds the kinds that can be compared with the given ones.
func comparableKinds(k kind) kind {
	for _, group := range []kind{kindNumeric, kindKeyed} {
		if k&group != 0 {
			k |= group
		}
	}
	return k
}

// inEnum reports each literal that other may give and that is not in subject's enum.
func (c *checker) inEnum(subject ast.Node, t *typ, other ast.Node) {
	if len(t.enum) == 0 || c.exhausted() {
		return
	}
	for _, outcome := range outcomes(other) {
		if v, ok := literal(outcome); ok && !allows(t.enum, v) {
			name := c.quote(subject)
			c.report(outcome, codeEnum, "%s is never %s%s", name, c.quote(outcome), enumHint(t.enum, v))
		}
	}
}

func allows(enum []any, v any) bool {
	return slices.ContainsFunc(enum, func(allowed any) bool { return equal(allowed, v) })
}

func enumHint(enum []any, v any) diag.Hint {
	names := collect(enum, value.Text)
	return cmp.Or(diag.Spelling(as[string](v), names, ""), diag.Advice("; the values are "+shorten(strings.Join(names, ", "), maxMessage)))
}

// outcomes returns the nodes whose value n may pass on unchanged, such as the branches
// of a conditional.
func outcomes(n ast.Node) []ast.Node {
	switch n := n.(type) {
	case *ast.ConditionalNode:
		return append(outcomes(n.Exp1), outcomes(n.Exp2)...)
	case *ast.VariableDeclaratorNode:
		return outcomes(n.Expr)
	case *ast.SequenceNode:
		return outcomes(n.Nodes[len(n.Nodes)-1])
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return append(outcomes(n.Left), outcomes(n.Right)...)
		}
	}
	return []ast.Node{n}
}

// literal returns the value of a string, number or bool that is written out.
func literal(n ast.Node) (any, bool) {
	switch n := n.(type) {
	case *ast.StringNode:
		return n.Value, true
	case *ast.BytesNode:
		return string(n.Value), true
	case *ast.IntegerNode:
		return n.Value, true
	case *ast.FloatNode:
		return n.Value, true
	case *ast.BoolNode:
		return n.Value, true
	case *ast.UnaryNode:
		if v, _ := literal(n.Node); n.Operator == "-" && hasKind(v, kindNumeric) {
			return negate(v), true
		}
	}
	return nil, false
}

func (c *checker) ordering(n *ast.BinaryNode) {
	left, right := c.operand(n.Left), c.operand(n.Right)
	if left.may(kindOrdered) && right.may(kindOrdered) && mayEqual(left, right) {
		known := append(c.nonNull(n.Left), c.nonNull(n.Right)...) // a null operand would have failed the run
		c.recordFacts(n, nullFacts{ifTrue: known, ifFalse: known})
		return
	}
	c.report(n, codeMismatch, "cannot compare %s with %s%s", left, right, c.operandHint(n, left, right))
}

func (c *checker) operand(n ast.Node) *typ {
	t := c.check(n)
	if t.kind == kindNull {
		return t
	}
	return c.require(n, t)
}

func (c *checker) operandHint(n *ast.BinaryNode, left, right *typ) string {
	switch both := left.kind | right.kind; {
	case n.Operator == "+" && both == kindList:
		return "; join lists with concat(a, b)"
	case n.Operator == "+" && left.is(kindList):
		return "; add an element with concat(list, [element])"
	case n.Operator == "+" && both&^kindKeyed == 0:
		return "; join maps with merge(a, b)"
	case left.is(kindList) && right.is(kindNumeric):
		return fmt.Sprintf("; did you mean len(%s)?", c.quote(n.Left))
	case both == kindTime|kindText:
		return "; read the text with date() or duration()"
	case n.Operator == "%" && both&^kindNumeric == 0:
		return "; convert with int() or round()"
	case both&kindText != 0 && both&kindNumeric != 0:
		return "; convert one side with string(), int() or float()"
	default:
		return ""
	}
}

func (c *checker) membership(n *ast.BinaryNode) {
	needle, haystack := c.check(n.Left), c.check(n.Right)
	switch {
	case haystack.is(kindText):
		c.report(n, codeMismatch, "in needs a list or map; for text write %s contains %s", c.quote(n.Right), c.quote(n.Left))
	case !haystack.may(kindList | kindKeyed | kindNull):
		c.report(n.Right, codeMismatch, "in needs a list or map, but %s", c.describe(n.Right, haystack))
	case haystack.kind != kindList:
	case !mayEqual(needle, haystack.elem):
		c.report(n, codeMismatch, "%s, so it is never in %s", c.describe(n.Left, needle), haystack)
	default:
		if v, ok := literal(n.Left); ok && len(haystack.elem.enum) > 0 && !allows(haystack.elem.enum, v) {
			c.report(n.Left, codeEnum, "%s never holds %s%s", c.quote(n.Right), c.quote(n.Left), enumHint(haystack.elem.enum, v))
		}
		if list, ok := n.Right.(*ast.ArrayNode); ok {
			for _, element := range list.Nodes {
				c.inEnum(n.Left, needle, element)
			}
		}
		if !haystack.elem.unknown() && !haystack.elem.nullable {
			c.recordFacts(n, nullFacts{ifTrue: c.nonNull(n.Left)})
		}
	}
}

// textTest checks the operators that are false, not an error, on null.
func (c *checker) textTest(n *ast.BinaryNode) {
	switch left := c.check(n.Left); {
	case left.is(kindList) && n.Operator == "contains":
		c.report(n.Left, codeMismatch, "contains needs string, but %s; write ELEMENT in %s", c.describe(n.Left, left), c.quote(n.Left))
	case !left.may(kindText | kindNull):
		c.report(n.Left, codeMismatch, "%s needs string, but %s", n.Operator, c.describe(n.Left, left))
	}
	c.expect(n.Right, kindText|kindNull, n.Operator)
	if pattern, ok := n.Right.(*ast.StringNode); ok && n.Operator == "matches" {
		if _, err := regexp.Compile(pattern.Value); err != nil {
			c.report(pattern, codeSyntax, "%s", patternError(err))
		} else if strings.Contains(pattern.Value, "\b") {
			c.report(pattern, codeSyntax, "between quotes, YAML's double ones too, \\b is a backspace and no word boundary; use backticks, in a >- block")
		}
	}
	c.recordFacts(n, nullFacts{ifTrue: c.nonNull(n.Left)})
}

func (c *checker) coalesce(n *ast.BinaryNode) *typ {
	left, right := c.check(n.Left).withNull(false), c.check(n.Right)
	fallback, isLiteral := literal(n.Right)
	if !slices.Contains([]any{nil, "", 0, 0.0, false}, fallback) {
		c.expectNullable(n.Left)
	}
	if isLiteral && allows(left.enum, fallback) {
		return left
	}
	if fallback == false {
		c.recordFacts(n, nullFacts{ifTrue: c.nonNull(n.Left)})
	}
	return union(left, right)
}

func (c *checker) numberRange(n *ast.BinaryNode) *typ {
	from, _ := literal(n.Left)
	to, _ := literal(n.Right)
	if hasKind(from, kindNumeric) && hasKind(to, kindNumeric) && asFloat(to)-asFloat(from) >= maxRange {
		return c.report(n, codeLimit, "%v", errRange)
	}
	c.expect(n.Left, kindInt, "a range")
	c.expect(n.Right, kindInt, "a range")
	return listOf(intType)
}

func (c *checker) arithmetic(n *ast.BinaryNode) *typ {
	left, right := c.operand(n.Left), c.operand(n.Right)
	if left.kind == kindNever || right.kind == kindNever {
		return neverType
	}
	if divisor, ok := literal(n.Right); ok && equal(divisor, 0) && (n.Operator == "/" || n.Operator == "%") {
		return c.report(n, codeMismatch, "%v", errDivision)
	}
	var result kind
	for _, o := range overloads()[n.Operator] {
		if left.may(o.left) && right.may(o.right) {
			result |= o.result
		}
		if left.is(o.left) && right.is(o.right) {
			break
		}
	}
	switch {
	case result == kindNever:
		return c.report(n, codeMismatch, "%s does not work on %s and %s%s", n.Operator, left, right, c.operandHint(n, left, right))
	case result&(result-1) != 0: // several kinds
		return anyType
	default:
		return &typ{kind: result}
	}
}

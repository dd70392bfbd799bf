package exprs

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A constraint is what a condition requires of one value: whether or not it is one of
// some constants, is below a number, or is above it.
type constraint struct {
	subject  string // an expression, in expr's own spelling
	operator string // in, < or >
	values   []any
	holds    bool
}

// Excludes reports whether two conditions cannot both hold, as with state.n > 3 and
// state.n <= 3. It is false when that is not obvious.
func (e *Expr) Excludes(other *Expr) bool {
	if e == nil || other == nil || e.single == nil || other.single == nil {
		return false
	}
	ours, theirs := constraintsOf(e.single.tree, true), constraintsOf(other.single.tree, true)
	return slices.ContainsFunc(ours, func(c constraint) bool { return slices.ContainsFunc(theirs, c.contradicts) })
}

// constraintsOf returns what follows if n has the truth value holds.
func constraintsOf(n ast.Node, holds bool) []constraint {
	whole := constraint{n.String(), "in", []any{holds}, true}
	switch n := n.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return constraintsOf(n.Node, !holds)
		}
	case *ast.BinaryNode:
		if and, or := n.Operator == "&&" || n.Operator == "and", n.Operator == "||" || n.Operator == "or"; and && holds || or && !holds {
			return slices.Concat(constraintsOf(n.Left, holds), constraintsOf(n.Right, holds), []constraint{whole})
		}
		if c, ok := comparison(n, holds); ok {
			return []constraint{c}
		}
	}
	return []constraint{whole}
}

func comparison(n *ast.BinaryNode, holds bool) (constraint, bool) {
	operator := n.Operator
	if opposite, isNegated := map[string]string{"!=": "==", ">=": "<", "<=": ">"}[operator]; isNegated {
		operator, holds = opposite, !holds
	}
	switch values, constant := constants(n.Right, operator == "in"); {
	case constant && (operator == "==" || operator == "in"):
		return constraint{n.Left.String(), "in", values, holds}, true
	case operator != "==" && operator != "<" && operator != ">":
		return constraint{}, false
	case constant:
		return constraint{n.Left.String(), operator, values, holds}, true
	default:
		return constraint{n.Left.String() + operator + n.Right.String(), "in", []any{holds}, true}, true
	}
}

// constants returns a literal, or the literals of a list, with numbers as float64.
func constants(n ast.Node, isList bool) ([]any, bool) {
	elements := []ast.Node{n}
	if list, ok := n.(*ast.ArrayNode); ok != isList {
		return nil, false
	} else if ok {
		elements = list.Nodes
	}
	values := make([]any, len(elements))
	for i, element := range elements {
		v, ok := literal(element)
		if text := element.String(); !ok && text != "nil" && text != "null" {
			return nil, false
		}
		if whole, isInt := v.(int); isInt {
			v = float64(whole)
		}
		values[i] = v
	}
	return values, true
}

func (c constraint) contradicts(other constraint) bool {
	switch {
	case c.subject != other.subject:
		return false
	case c.operator == "in" && c.holds:
		return !slices.ContainsFunc(c.values, other.allows)
	case other.operator == "in" && other.holds:
		return other.contradicts(c)
	case c.operator == "in" || other.operator == "in" || c.isUpperBound() == other.isUpperBound():
		return false
	default: // a lower and an upper bound, which overlap only if each allows the other
		return !c.allows(other.values[0]) || !other.allows(c.values[0])
	}
}

func (c constraint) isUpperBound() bool { return (c.operator == "<") == c.holds }

func (c constraint) allows(v any) bool {
	if c.operator == "in" {
		return slices.Contains(c.values, v) == c.holds
	}
	number, isNumber := v.(float64)
	bound, isBound := c.values[0].(float64)
	passes := c.operator == "<" && number < bound || c.operator == ">" && number > bound
	return !isNumber || !isBound || passes == c.holds
}

// HasSeveralElements reports whether the expression is a literal list or range of at
// least two elements.
func (e *Expr) HasSeveralElements() bool {
	if e == nil || e.single == nil {
		return false
	}
	switch n := e.single.tree.(type) {
	case *ast.ArrayNode:
		return len(n.Nodes) > 1
	case *ast.BinaryNode:
		from, isFrom := n.Left.(*ast.IntegerNode)
		to, isTo := n.Right.(*ast.IntegerNode)
		return n.Operator == ".." && isFrom && isTo && from.Value < to.Value
	default:
		return false
	}
}

// Includes reports whether the result may contain the whole value of root.field, as in
// state.n + 1, concat(state.notes, more), or a template with text around it.
func (e *Expr) Includes(root, field string) bool {
	holds := func(p *program) bool { return p != nil && includesMember(p.tree, root, field) }
	return holds(e.single) || slices.ContainsFunc(e.parts, func(p part) bool { return holds(p.program) })
}

func includesMember(n ast.Node, root, field string) bool {
	among := func(nodes ...ast.Node) bool {
		return slices.ContainsFunc(nodes, func(n ast.Node) bool { return includesMember(n, root, field) })
	}
	switch n := n.(type) {
	case *ast.MemberNode:
		name, isFixed := n.Property.(*ast.StringNode)
		return isFixed && name.Value == field && n.Node.String() == root
	case *ast.BinaryNode:
		return (n.Operator == "+" || n.Operator == "??") && among(n.Left, n.Right) || n.Operator == "-" && among(n.Left)
	case *ast.ConditionalNode:
		return among(n.Exp1, n.Exp2)
	case *ast.VariableDeclaratorNode:
		return among(n.Expr)
	case *ast.ArrayNode:
		return among(n.Nodes...)
	case *ast.BuiltinNode:
		return slices.Contains([]string{"concat", "flatten", "uniq", "sort", "reverse"}, n.Name) && among(n.Arguments...)
	default:
		return false
	}
}

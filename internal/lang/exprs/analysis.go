package exprs

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A constraint is what a condition requires of one value: that it is one of some
// constants, that it is none of them, or how it compares with a number.
type constraint struct {
	subject  string // an expression, in expr's own spelling
	operator string // in, not in, <, <=, > or >=
	values   []any
}

// Excludes reports whether two conditions cannot both hold, as with state.n > 3 and
// state.n <= 3. It is false when that is not obvious.
func (e *Expr) Excludes(other *Expr) bool {
	if e == nil || other == nil || e.single == nil || other.single == nil {
		return false
	}
	theirs := other.single.constraints()
	return slices.ContainsFunc(e.single.constraints(), func(c constraint) bool { return slices.ContainsFunc(theirs, c.contradicts) })
}

func (p *program) constraints() []constraint {
	tree, _ := p.source.parse() // p.tree has been lowered
	return constraintsOf(tree, true)
}

// constraintsOf returns what follows if n has the truth value holds.
func constraintsOf(n ast.Node, holds bool) []constraint {
	whole := constraint{n.String(), "in", []any{holds}}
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
	operators := []string{"==", "<", ">", "!=", ">=", "<="} // the opposite of each is three places on
	i := slices.Index(operators, n.Operator)
	if n.Operator == "in" {
		i = 0
	}
	if i < 0 {
		return constraint{}, false
	}
	if !holds {
		i = (i + 3) % len(operators)
	}
	values, constant := constants(n.Right, n.Operator == "in")
	switch {
	case !constant && n.Operator == "in":
		return constraint{}, false
	case !constant:
		return constraint{n.Left.String() + operators[i%3] + n.Right.String(), "in", []any{i < 3}}, true
	case i%3 == 0:
		return constraint{n.Left.String(), []string{"in", "not in"}[i/3], values}, true
	default:
		return constraint{n.Left.String(), operators[i], values}, true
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
	case c.operator == "in":
		return !slices.ContainsFunc(c.values, other.allows)
	case other.operator == "in":
		return other.contradicts(c)
	case c.operator == "not in" || other.operator == "not in" || c.operator[0] == other.operator[0]:
		return false
	default: // a lower and an upper bound, which overlap only if each allows the other
		return !c.allows(other.values[0]) || !other.allows(c.values[0])
	}
}

func (c constraint) allows(v any) bool {
	if c.operator == "in" || c.operator == "not in" {
		return slices.Contains(c.values, v) == (c.operator == "in")
	}
	number, isNumber := v.(float64)
	bound, isBound := c.values[0].(float64)
	switch order := cmp.Compare(number, bound); {
	case !isNumber || !isBound:
		return true
	case order == 0:
		return len(c.operator) == len("<=")
	default:
		return (order < 0) == (c.operator[0] == '<')
	}
}

// HasSeveralElements reports whether the expression is a literal list or range of at
// least two elements.
func (e *Expr) HasSeveralElements() bool {
	if e == nil || e.single == nil {
		return false
	}
	switch tree, _ := e.single.source.parse(); n := tree.(type) {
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
	holds := func(p *program) bool {
		if p == nil {
			return false
		}
		tree, _ := p.source.parse()
		return includesMember(tree, root, field)
	}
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

package exprs

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// A claim is what a condition demands of one value: that it is one of some
// constants, that it is none of them, or how it compares with a number.
type claim struct {
	subject  string // an expression, in expr's own spelling
	operator string // in, not in, <, <=, > or >=
	values   []any
}

// Excludes reports whether two conditions plainly cannot both hold, as with
// state.n > 3 and state.n <= 3. It errs towards false.
func (e *Expr) Excludes(other *Expr) bool {
	if e == nil || other == nil || e.single == nil || other.single == nil {
		return false
	}
	theirs := other.single.claims()
	return slices.ContainsFunc(e.single.claims(), func(c claim) bool { return slices.ContainsFunc(theirs, c.contradicts) })
}

func (p *program) claims() []claim {
	tree, _ := p.source.parse() // p.tree has been lowered
	return claimsOf(tree, true)
}

// claimsOf returns what follows from n being true, or false.
func claimsOf(n ast.Node, holds bool) []claim {
	whole := claim{n.String(), "in", []any{holds}}
	switch n := n.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return claimsOf(n.Node, !holds)
		}
	case *ast.BinaryNode:
		if and, or := n.Operator == "&&" || n.Operator == "and", n.Operator == "||" || n.Operator == "or"; and && holds || or && !holds {
			return slices.Concat(claimsOf(n.Left, holds), claimsOf(n.Right, holds), []claim{whole})
		}
		if c, ok := comparison(n, holds); ok {
			return []claim{c}
		}
	}
	return []claim{whole}
}

func comparison(n *ast.BinaryNode, holds bool) (claim, bool) {
	operators := []string{"==", "<", ">", "!=", ">=", "<="} // each three before its opposite
	i := slices.Index(operators, n.Operator)
	if n.Operator == "in" {
		i = 0
	}
	if i < 0 {
		return claim{}, false
	}
	if !holds {
		i = (i + 3) % len(operators)
	}
	values, constant := constants(n.Right, n.Operator == "in")
	switch {
	case !constant && n.Operator == "in":
		return claim{}, false
	case !constant:
		return claim{n.Left.String() + operators[i%3] + n.Right.String(), "in", []any{i < 3}}, true
	case i%3 == 0:
		return claim{n.Left.String(), []string{"in", "not in"}[i/3], values}, true
	default:
		return claim{n.Left.String(), operators[i], values}, true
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

func (c claim) contradicts(other claim) bool {
	switch {
	case c.subject != other.subject:
		return false
	case c.operator == "in":
		return !slices.ContainsFunc(c.values, other.allows)
	case other.operator == "in":
		return other.contradicts(c)
	case c.operator == "not in" || other.operator == "not in" || c.operator[0] == other.operator[0]:
		return false
	default: // two rays that point apart, unless each holds the other's end
		return !c.allows(other.values[0]) || !other.allows(c.values[0])
	}
}

func (c claim) allows(v any) bool {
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

// HasSeveral reports whether the expression spells out a list of two elements or more.
func (e *Expr) HasSeveral() bool {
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

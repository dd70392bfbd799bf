package exprs

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Holds reports whether the result may plainly be the whole of root.field, with
// or without more: as in state.n + 1, concat(state.notes, more) or text around it.
func (e *Expr) Holds(root, field string) bool {
	holds := func(p *program) bool {
		if p == nil {
			return false
		}
		tree, _ := p.source.parse()
		return holdsMember(tree, root, field)
	}
	return holds(e.single) || slices.ContainsFunc(e.parts, func(p part) bool { return holds(p.program) })
}

func holdsMember(n ast.Node, root, field string) bool {
	among := func(nodes ...ast.Node) bool {
		return slices.ContainsFunc(nodes, func(n ast.Node) bool { return holdsMember(n, root, field) })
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

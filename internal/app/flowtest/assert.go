package flowtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

func (r *reader) assertions(n *syntax.Node) (checks []check) {
	for _, word := range r.texts(n, "an assertion") {
		if r.scope == nil {
			break
		}
		e, problems := r.scope.Compile(word.Text)
		if e != nil {
			problems = append(problems, e.Fits(value.Type{Kind: value.Bool})...)
		}
		for _, p := range problems {
			// Warnings about null are left out: an unexpected null should simply fail the test.
			if !p.Warning {
				r.List = append(r.List, diag.Diagnostic{Pos: word.Span(p.Offset, p.Length), Severity: diag.Error, Code: p.Code, Message: p.Message})
			}
		}
		source, scope := strings.TrimSpace(word.Text), r.scope
		checks = append(checks, check{word.Pos, func(o *outcome) string {
			switch holds, err := e.Eval(o); {
			case err != nil:
				return fmt.Sprintf("cannot tell whether %s: %v%s", source, err, explain(source, scope, o))
			case holds != true:
				return "not true: " + source + explain(source, scope, o)
			default:
				return ""
			}
		}})
	}
	return checks
}

// explain lists the values of an assertion's parts.
func explain(source string, scope *exprs.Scope, env exprs.Env) string {
	tree, err := parser.Parse(source)
	if err != nil {
		return ""
	}
	var lines []string
	var visit func(n ast.Node)
	visit = func(n ast.Node) {
		part := n.String()
		if e, _ := scope.Compile(part); e != nil && len(e.Reads()) > 0 {
			v, err := e.Eval(env)
			_, isBool := v.(bool)
			line := fmt.Sprintf("\n%s is %s", part, show(v))
			if shown := err == nil && (!isBool || operands(n) == nil); shown && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
			// For a number, go on to show what it was computed from.
			if _, isNumber := v.(int); err == nil && !isBool && !isNumber {
				return
			}
		}
		for _, operand := range operands(n) {
			visit(operand)
		}
	}
	visit(tree.Node)
	return strings.Join(lines, "")
}

func operands(n ast.Node) []ast.Node {
	switch n := n.(type) {
	case *ast.BinaryNode:
		return []ast.Node{n.Left, n.Right}
	case *ast.UnaryNode:
		return []ast.Node{n.Node}
	case *ast.ConditionalNode:
		return []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.BuiltinNode:
		return n.Arguments
	case *ast.CallNode:
		return n.Arguments
	default:
		return nil
	}
}

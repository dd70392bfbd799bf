package flowtest

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// A use is an expression or a template that may read columns.
type use struct {
	word       *syntax.Node
	scope      *exprs.Scope // without `case`
	isTemplate bool
	isExpected bool        // it stands under `expect`
	target     *value.Type // what it is written to, if that is known
}

// A partner is what a column is compared with, or written to.
type partner struct {
	column     string
	source     string
	hasDefault bool // the column stands before ??
	value.Type
}

func (u use) compile(caseType value.Type) (*exprs.Expr, []exprs.Problem) {
	scope := u.scope.With("case", caseType)
	if u.isTemplate {
		return scope.Template(u.word.Text)
	}
	return scope.Compile(u.word.Text)
}

func (u use) mistakes(caseType value.Type) int {
	e, problems := u.compile(caseType)
	if e != nil && !u.isTemplate {
		problems = append(problems, scoreProblems(e)...)
	}
	return len(slices.DeleteFunc(problems, func(p exprs.Problem) bool { return p.Warning }))
}

func (u use) columns() (names []string) {
	if e, _ := u.compile(value.MapOf(anyType)); e != nil {
		for _, read := range e.Reads() {
			if read.Root == "case" && read.Field != "" {
				names = append(names, read.Field)
			}
		}
	}
	return names
}

func columnsOf(uses []use) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists.Map(uses, use.columns)...))))
}

func (u use) partners() []partner {
	source := u.word.Text
	if u.isTemplate {
		source, _ = soleExpression(source)
	}
	tree, err := parser.Parse(source)
	switch {
	case err != nil:
		return nil
	case u.target != nil && columnIn(tree.Node) != "":
		return []partner{{column: columnIn(tree.Node), Type: *u.target}}
	}
	finder := &partnerFinder{scope: u.scope}
	ast.Walk(&tree.Node, finder)
	return finder.found
}

type partnerFinder struct {
	scope *exprs.Scope
	found []partner
}

func (f *partnerFinder) Visit(n *ast.Node) {
	if p, ok := partnerIn(*n, f.scope); ok {
		f.found = append(f.found, p)
	}
}

// partnerIn reads a comparison of a column with something of the run.
func partnerIn(n ast.Node, scope *exprs.Scope) (p partner, ok bool) {
	comparison, _ := n.(*ast.BinaryNode)
	if comparison == nil {
		return p, false
	}
	own, other, isLeft := comparison.Left, comparison.Right, true
	if columnIn(withoutDefault(own)) == "" {
		own, other, isLeft = other, own, false
	}
	p.column, p.source, p.hasDefault = columnIn(withoutDefault(own)), other.String(), withoutDefault(own) != own
	if p.column != "" && columnIn(other) != "" && strings.ContainsAny(comparison.Operator, "<>+") { // as text, 10 is less than 9
		return p, true
	}
	e, _ := scope.Compile(p.source)
	if p.column == "" || e == nil || len(e.Reads()) == 0 {
		return p, false
	}
	p.Type = e.Type()
	switch p.Nullable = p.Nullable || p.hasDefault; comparison.Operator {
	case "==", "!=":
		return p, true
	case "<", "<=", ">", ">=":
		return p, p.Date
	case "in":
		if !isLeft {
			p.Type = value.ListOf(p.Type)
		} else if p.Kind == value.List {
			p.Type = *p.Elem
			return p, true
		}
		return p, !isLeft
	default:
		return p, false
	}
}

func withoutDefault(n ast.Node) ast.Node {
	if or, ok := n.(*ast.BinaryNode); ok && or.Operator == "??" {
		return or.Left
	}
	return n
}

// columnIn returns NAME if n is case.NAME.
func columnIn(n ast.Node) string {
	if member, ok := n.(*ast.MemberNode); ok {
		root, _ := member.Node.(*ast.IdentifierNode)
		if name, ok := member.Property.(*ast.StringNode); ok && root != nil && root.Value == "case" {
			return name.Value
		}
	}
	return ""
}

package flowtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/scorecard"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// A score is an expression, or a criterion for a judge.
type score struct {
	name  string
	pos   diag.Pos
	word  *syntax.Node
	judge string // the entry of models; "" for an expression
	min   *float64
	expr  *exprs.Expr

	// If it is nothing but a comparison of a label with a column:
	column string
	label  *exprs.Expr
}

func (r *reader) scores(root *syntax.Node) (scores []*score) {
	n := root.Given("scores")
	entries := r.entries(n, "`scores`")
	if len(entries) == 0 && n != nil && n.Kind == syntax.Map {
		r.Errorf(n.Pos, "invalid-value", "`scores` is empty, so nothing would be evaluated")
	}
	for _, pair := range entries {
		s := &score{name: pair.Key.Text, pos: pair.Key.Pos, word: pair.Value}
		if s.word.Kind == syntax.Map && r.mapping(s.word, "a judge", judgeOptions()) {
			s.judge, s.word = cmp.Or(r.text(s.word, "model"), "default"), s.word.Given("judge")
			if s.judge != "default" && !slices.Contains(r.flow.Models, s.judge) {
				r.reportUnknown(pair.Value.Get("model"), "unknown-model", "the flow's `models` has no entry", r.flow.Models)
			}
		}
		if r.isText(s.word, "a score") && r.isGiven(s.word) {
			scores = append(scores, s)
		}
	}
	names := lists.Map(entries, func(pair syntax.Pair) string { return pair.Key.Text })
	for _, pair := range r.entries(root.Given("min"), "`min`") {
		v, _ := value.Type{Kind: value.Number}.Coerce(pair.Value.Value())
		least, isNumber := v.(float64)
		if !slices.Contains(names, pair.Key.Text) {
			r.reportUnknown(pair.Key, "unknown-key", "`scores` has no entry", names)
		} else if !isNumber || least < 0 || least > 1 {
			r.Errorf(pair.Value.Pos, "invalid-value", "a `min` is a number from 0 to 1, such as 0.9 for 90%%")
		} else if i := slices.IndexFunc(scores, func(s *score) bool { return s.name == pair.Key.Text }); i >= 0 {
			scores[i].min = &least
		}
	}
	return scores
}

func (r *reader) isGiven(word *syntax.Node) bool {
	if isBlank(word) {
		r.Errorf(word.Pos, "invalid-value", "the score is empty")
	}
	return !isBlank(word)
}

func usesOf(scores []*score, scope *exprs.Scope) []use {
	return lists.Map(scores, func(s *score) use { return use{word: s.word, scope: scope, isTemplate: s.judge != ""} })
}

func scoreProblems(e *exprs.Expr) []exprs.Problem {
	if t := e.Type(); !slices.Contains([]value.Kind{value.Bool, value.Int, value.Number, value.Any}, t.Kind) {
		return []exprs.Problem{{Length: 1, Code: "type-mismatch", Message: "a score is true or false, or a number from 0 to 1, but this is of the type " + t.String()}}
	}
	return nil
}

func (s *score) compile(r *reader, t *caseTable) {
	var problems []exprs.Problem
	if r.indexExpression(s.word, r.scope, s.judge != ""); s.judge != "" {
		s.expr, problems = r.scope.Template(s.word.Text)
	} else if s.expr, problems = r.scope.Compile(s.word.Text); s.expr != nil {
		problems = append(problems, scoreProblems(s.expr)...)
		s.findLabel(r, t)
	}
	r.report(s.word, problems)
}

// findLabel recognizes a score such as state.category == case.category.
func (s *score) findLabel(r *reader, t *caseTable) {
	tree, _ := parser.Parse(s.word.Text) // it has compiled
	p, found := partnerIn(tree.Node, r.scope)
	if !found || p.hasDefault || tree.Node.(*ast.BinaryNode).Operator != "==" {
		return
	}
	expected, filled := map[string]bool{}, 0
	for _, c := range t.rows {
		if !isBlank(c.cells[p.column]) {
			expected[value.JSON(c.values[p.column])], filled = true, filled+1
		}
	}
	blank := slices.IndexFunc(t.rows, func(c *evalCase) bool { return isBlank(c.cells[p.column]) })
	if blank >= 0 && !p.Nullable && p.Kind != value.Any && (p.Kind != value.String || p.Enum != nil) {
		r.Errorf(t.rows[blank].pos, "invalid-value", "the column %s is blank, so the score %s could never hold; fill it in, or begin the score with `case.%[1]s == nil ||`", p.column, s.name)
	}
	// Without an enum, a text is a label if the cases repeat it.
	if p.Enum != nil || p.Kind == value.String && !p.Date && len(expected) <= filled/2 {
		s.column = p.column
		s.label, _ = r.scope.Compile(p.source)
	}
}

// compute returns the score of an expression, with the values that explain a bad one.
func (s *score) compute(scope *exprs.Scope, o *outcome) (mark scorecard.Mark, err error) {
	v, err := s.expr.Eval(o)
	if holds, isBool := v.(bool); isBool {
		v = map[bool]int{true: 1}[holds]
	}
	number, _ := value.Type{Kind: value.Number}.Coerce(v)
	score, isNumber := number.(float64)
	if err == nil && (!isNumber || score < 0 || score > 1) {
		err = fmt.Errorf("it is %s, but must be true, false or a number from 0 to 1", show(v))
	}
	if mark.Score = score; score < 1 {
		mark.Reason = strings.ReplaceAll(strings.TrimSpace(explain(strings.TrimSpace(s.word.Text), scope, o)), "\n", "; ")
	}
	if s.label != nil {
		got, _ := s.label.Eval(o)
		mark.Labels = &scorecard.Labels{Expected: labelText(member(o.names["case"], s.column)), Got: labelText(got)}
	}
	return mark, err
}

func labelText(v any) string { return cmp.Or(value.Text(v), value.JSON(v)) }

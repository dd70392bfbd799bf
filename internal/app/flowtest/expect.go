package flowtest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

// An expectation is what must be true after a turn.
type expectation struct {
	allowsFailure bool
	ending        []check // of status and error; if one fails on a failed turn, the rest would only be noise
	checks        []check
}

// A check tests an outcome. Its test returns what is wrong, or "".
type check struct {
	pos  diag.Pos
	test func(*outcome) string
}

func (e *expectation) verify(pos diag.Pos, o *outcome) []Failure {
	if o.cause != "" && !e.allowsFailure {
		return []Failure{failuref(pos, "the turn ended as %s: %s", o.status, o.cause)}
	}
	var failures []Failure
	for _, checks := range [][]check{e.ending, e.checks} {
		for _, c := range checks {
			if problem := c.test(o); problem != "" {
				failures = append(failures, failuref(c.pos, "%s", problem))
			}
		}
		if failures != nil && o.cause != "" {
			break
		}
	}
	return failures
}

func (r *reader) expectation(n *syntax.Node) (e expectation) {
	if !r.mapping(n, "`expect`", expectOptions()) {
		return e
	}
	if status := r.text(n, "status"); status != "" {
		e.ending = append(e.ending, r.statusCheck(n.Get("status")))
		e.allowsFailure = true
	}
	if cause := n.Given("error"); cause != nil {
		if cause.IsScalar() && cause.Text == "" {
			r.Errorf(cause.Pos, "invalid-value", "an empty `error` fits any outcome; leave it out to expect none, or write `status: failed`")
		}
		e.ending = append(e.ending, r.textChecks(cause, "the error", "contains", func(o *outcome) string { return o.cause })...)
		e.allowsFailure = true
	}
	if path := n.Given("path"); path != nil {
		e.checks = append(e.checks, pathCheck(n.Key("path").Pos, r.nodeNames(path, "a node's name")))
	}
	e.checks = slices.Concat(e.checks,
		r.textChecks(n.Given("reply"), "the reply", "equals", func(o *outcome) string { return o.Reply }),
		r.questionChecks(n.Given("questions")),
		r.stateChecks(n),
		r.assertions(n.Given("assert")),
	)
	return e
}

func (r *reader) statusCheck(n *syntax.Node) check {
	if !slices.Contains(statusType.Enum, any(n.Text)) {
		r.reportUnknown(n, "enum-value", "`status` cannot be", lists.Map(statusType.Enum, value.Text))
	}
	return check{n.Pos, func(o *outcome) string {
		if o.status == n.Text {
			return ""
		}
		problem := fmt.Sprintf("the status is %s, not %s", o.status, n.Text)
		if o.cause != "" {
			problem += ": " + o.cause
		}
		return problem + listQuestions(o.Questions)
	}}
}

func listQuestions(questions []engine.Question) (list string) {
	for _, q := range questions {
		list += fmt.Sprintf("\n%s asks: %s", q.Node, show(q.Text))
	}
	return list
}

func pathCheck(pos diag.Pos, want []string) check {
	return check{pos, func(o *outcome) string {
		if slices.Equal(want, o.Path) {
			return ""
		}
		return (&difference{"the path", "[" + strings.Join(want, ", ") + "]", "[" + strings.Join(o.Path, ", ") + "]"}).String()
	}}
}

// textChecks reads conditions on a text, where bare text stands for the condition named bare.
func (r *reader) textChecks(n *syntax.Node, what, bare string, text func(*outcome) string) (checks []check) {
	add := func(condition string, wanted *syntax.Node) {
		for _, word := range r.texts(wanted, "`"+condition+"`") {
			problem := r.textCondition(condition, word, what)
			checks = append(checks, check{word.Pos, func(o *outcome) string { return problem(text(o)) }})
		}
	}
	if n.IsScalar() {
		add(bare, n)
	} else if r.mapping(n, what, matchOptions()) {
		for _, option := range matchOptions() {
			if wanted := n.Given(option.Name); option.Type.Kind == value.List || r.isText(wanted, "`"+option.Name+"`") {
				add(option.Name, wanted)
			}
		}
	}
	return checks
}

func (r *reader) textCondition(condition string, word *syntax.Node, what string) func(text string) string {
	holds, complaint := func(text string) bool { return strings.Contains(text, word.Text) }, "does not contain"
	switch condition {
	case "equals":
		return func(text string) string {
			return differText(what, strings.TrimSpace(word.Text), strings.TrimSpace(text)).String()
		}
	case "not_contains":
		holds, complaint = func(text string) bool { return !strings.Contains(text, word.Text) }, "contains"
	case "matches":
		pattern, err := regexp.Compile(word.Text)
		if err != nil {
			r.Errorf(word.Pos, "invalid-value", "%v", err)
		}
		holds, complaint = pattern.MatchString, "does not match"
	}
	return func(text string) string {
		if holds(text) {
			return ""
		}
		return fmt.Sprintf("%s %s %s\ngot: %s", what, complaint, show(word.Text), show(text))
	}
}

func (r *reader) questionChecks(n *syntax.Node) []check {
	if !r.is(n, syntax.List, "`questions`") {
		return nil
	}
	checks := []check{{n.Pos, func(o *outcome) string {
		if len(o.Questions) == len(n.Items) {
			return ""
		}
		return fmt.Sprintf("the open questions number %d, not %d%s", len(o.Questions), len(n.Items), listQuestions(o.Questions))
	}}}
	for i, item := range n.Items {
		for _, c := range r.textChecks(item, fmt.Sprintf("question %d", i+1), "equals", func(o *outcome) string { return o.Questions[i].Text }) {
			checks = append(checks, check{c.pos, func(o *outcome) string {
				if len(o.Questions) != len(n.Items) {
					return ""
				}
				return c.test(o)
			}})
		}
	}
	return checks
}

func (r *reader) stateChecks(expect *syntax.Node) (checks []check) {
	wanted := r.fields(expect, "state", checkValue)
	for _, name := range sortedKeys(wanted) {
		field, _ := r.flow.Graph.Field(name)
		checks = append(checks, check{expect.Get("state").Key(name).Pos, func(o *outcome) string {
			return differField(field.Field, wanted[name], o.State[name]).String()
		}})
	}
	return checks
}

// differField compares records, such as messages, only by the keys that the test gives.
func differField(field value.Field, written, actual any) *difference {
	want, _ := field.Type.Coerce(written)
	want, got := asJSON(want), asJSON(actual)
	if slices.Contains([]value.Kind{value.Messages, value.Documents, value.Memories}, field.Type.Kind) {
		given, _ := value.Elements(written)
		wants, _ := want.([]any)
		gots, _ := got.([]any)
		for i := range min(len(given), len(wants), len(gots)) {
			keys, isMap := given[i].(map[string]any)
			if !isMap {
				keys = map[string]any{"content": nil}
			}
			for _, record := range []any{wants[i], gots[i]} {
				entries, _ := record.(map[string]any)
				maps.DeleteFunc(entries, func(key string, _ any) bool { _, kept := keys[key]; return !kept })
			}
		}
	}
	return firstDifference("state."+field.Name, want, got)
}

func (r *reader) assertions(n *syntax.Node) (checks []check) {
	for _, word := range r.texts(n, "an assertion") {
		if r.scope == nil {
			break
		}
		r.indexExpression(word, r.scope, false)
		e, problems := r.scope.Compile(word.Text)
		if e != nil {
			problems = append(problems, e.Fits(value.Type{Kind: value.Bool})...)
		}
		r.report(word, problems)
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

// report leaves out warnings about null: an unexpected null should simply fail the test.
func (r *reader) report(word *syntax.Node, problems []exprs.Problem) {
	for _, p := range problems {
		if !p.Warning {
			r.List = append(r.List, diag.Diagnostic{Pos: word.Span(p.Offset, p.Length), Severity: diag.Error, Code: p.Code, Message: p.Message, Fix: p.Fix})
		}
	}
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

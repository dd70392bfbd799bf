package flowtest

import (
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/nodes"
)

// A script is the part of an evaluation that is written as a test is, with templates that each case fills in.
type script struct {
	root      *syntax.Node // has the keys of a test's settings, and `turns`
	single    *syntax.Node // the one turn, if the file has no `turns`
	templates map[*syntax.Node]*exprs.Expr
}

var inputKeys = [...]string{"message", "attach", "set", "input", "answers"}

func hasInput(turn *syntax.Node) bool {
	return slices.ContainsFunc(inputKeys[:], func(key string) bool { return turn.Given(key) != nil })
}

func (r *reader) script(root *syntax.Node) script {
	s := script{root: &syntax.Node{Kind: syntax.Map, Pos: root.Pos}, single: &syntax.Node{Kind: syntax.Map, Pos: root.Pos}}
	for _, pair := range root.Pairs {
		switch among := func(o nodes.Option) bool { return o.Name == pair.Key.Text }; {
		case pair.Key.Text == "turns", slices.ContainsFunc(settingOptions(), among):
			s.root.Pairs = append(s.root.Pairs, pair)
		case !slices.ContainsFunc(turnOptions(), among):
		case root.Given("turns") != nil:
			r.Errorf(pair.Key.Pos, "conflicting-options", "with `turns`, `%s` belongs in one of them", pair.Key.Text)
		default:
			s.single.Pairs = append(s.single.Pairs, pair)
		}
	}
	return s
}

// defaultColumns are those that are played as they stand, if the file does not say what to send.
func (s *script) defaultColumns() []string {
	if s.root.Given("turns") != nil || hasInput(s.single) {
		return nil
	}
	return []string{"turns", "message", "input", "user"}
}

func (s *script) takeDefaults(r *reader, t *caseTable) []use {
	if s.defaultColumns() == nil {
		return nil
	}
	take := func(into *syntax.Node, column string) {
		if slices.Contains(t.columns, column) && into.Get(column) == nil {
			into.Pairs = append(into.Pairs, syntax.Pair{Key: syntax.NodeOf(column, into.Pos), Value: syntax.NodeOf("${case."+column+"}", into.Pos)})
		}
	}
	if take(s.root, "user"); len(s.single.Pairs) == 0 {
		take(s.root, "turns")
	}
	if take(s.single, "message"); slices.ContainsFunc(t.rows, func(c *evalCase) bool { return c.cells["input"] != nil && c.cells["input"].Kind == syntax.Map }) {
		take(s.single, "input")
	}
	if s.defaultColumns() != nil {
		r.Errorf(s.root.Pos, "missing-key", "an evaluation needs `message`, `set`, `input` or `turns`, as in `message: ${case.text}`; the columns are %s", strings.Join(t.columns, ", "))
	}
	return s.uses(r.flow)
}

// visit passes each text of the script, with the keys above it.
func (s *script) visit(text func(keys []string, n *syntax.Node)) {
	var walk func(keys []string, n *syntax.Node)
	walk = func(keys []string, n *syntax.Node) {
		if n.Kind == syntax.String {
			text(keys, n)
		}
		for _, item := range n.Items {
			walk(keys, item)
		}
		for _, pair := range n.Pairs {
			if len(keys) == 0 && pair.Key.Text == "turns" {
				walk(nil, pair.Value)
			} else if len(keys) > 0 || !strings.HasPrefix(pair.Key.Text, "x-") {
				walk(append(slices.Clip(keys), pair.Key.Text), pair.Value)
			}
		}
	}
	walk(nil, s.root)
	walk(nil, s.single)
}

func isAssertion(keys []string) bool { return slices.Equal(keys, []string{"expect", "assert"}) }

// uses returns the templates.
func (s *script) uses(flow *inspect.Layout) (uses []use) {
	s.visit(func(keys []string, n *syntax.Node) {
		if strings.Contains(n.Text, "${") && !isAssertion(keys) {
			uses = append(uses, use{word: n, scope: exprs.NewScope(), isTemplate: true, isExpected: slices.Index(keys, "expect") == 0, target: targetOf(keys, flow.Graph)})
		}
	})
	return uses
}

// assertions are expressions, which read the case as they stand.
func (s *script) assertions(scope *exprs.Scope) (uses []use) {
	s.visit(func(keys []string, n *syntax.Node) {
		if isAssertion(keys) {
			uses = append(uses, use{word: n, scope: scope})
		}
	})
	return uses
}

// targetOf returns the type of the field or var that keys lead to, or nil.
func targetOf(keys []string, graph *engine.Graph) *value.Type {
	if slices.Equal(keys, []string{"message"}) {
		return &stringType
	}
	if len(keys) < 2 {
		return nil
	}
	fields := stateFields(graph)
	switch strings.Join(keys[:len(keys)-1], ".") {
	case "vars":
		fields = graph.Vars
	case "set", "input", "expect.state":
	default:
		return nil
	}
	if f, declared := object(fields...).Field(keys[len(keys)-1]); declared && f.Type.Kind != value.Any {
		return &f.Type
	}
	return nil
}

func (s *script) compile(r *reader, caseType value.Type) {
	s.templates = map[*syntax.Node]*exprs.Expr{}
	for _, u := range s.uses(r.flow) {
		r.indexExpression(u.word, u.scope.With("case", caseType), true)
		e, problems := u.compile(caseType)
		s.templates[u.word] = e
		r.report(u.word, problems)
	}
}

// soleExpression returns what a template holds, if that is one expression and no text.
func soleExpression(template string) (string, bool) {
	source, opens := strings.CutPrefix(strings.TrimSpace(template), "${")
	source, closes := strings.CutSuffix(source, "}")
	if !opens || !closes || strings.Contains(source, "${") {
		return "", false
	}
	return source, true
}

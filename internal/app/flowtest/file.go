// Package flowtest reads and runs the tests that stand beside a flow. They run
// on a store in memory, with mocks or recordings in place of models and tools.
package flowtest

import (
	"errors"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A File is a checked test file.
type File struct {
	path  string
	flow  dsl.Source
	tests []*test
}

type test struct {
	name string
	pos  diag.Pos
	settings
	turns []*turn
}

// settings are what a test gives all its turns, or a turn gives itself.
type settings struct {
	user, thread string
	now          clockChange
	vars         map[string]string
	mocks        []*mock
}

type turn struct {
	pos diag.Pos
	settings
	message     string
	edits       engine.Edits
	answers     []answers
	pauseBefore []string
	expect      expectation
}

// answers are for the questions of one node, in order.
type answers struct {
	node  *syntax.Node
	texts []*syntax.Node
}

// Load reads a test file and checks it against the flow beside it, calling
// nothing. The findings include the flow's errors. With any error among them,
// the File is nil.
func Load(path string) (*File, diag.List, error) {
	source, err := dsl.Load(path)
	if err != nil {
		return nil, nil, err
	}
	parsed, findings := syntax.Parse(path, source.Data)
	r, f := &reader{List: findings}, &File{path: path}
	if f.flow, err = dsl.Load(discover.FlowOf(path)); err != nil {
		r.Errorf(diag.Pos{File: path, Line: 1, Column: 1}, "unknown-file", "a test file stands beside its flow: %v", err)
	} else if err := r.useFlow(f.flow); err != nil {
		return nil, nil, err
	}
	f.tests = r.tests(path, parsed.Root)
	if findings = parsed.Finish(r.List); findings.HasErrors() {
		return nil, findings, nil
	}
	return f, findings, nil
}

// offline compiles a flow the same way on every machine.
func offline() dsl.Options {
	return dsl.Options{Offline: true, NoWarnings: true, Getenv: func(string) string { return "" }}
}

func (r *reader) useFlow(source dsl.Source) error {
	flow, err := dsl.Compile(source, offline())
	if findings, ok := errors.AsType[diag.List](err); ok {
		r.List = append(r.List, findings...)
		return nil
	}
	if err != nil {
		return err
	}
	r.flow = inspect.Of(flow).Layout()
	r.scope = assertScope(r.flow)
	return flow.Close()
}

func (r *reader) tests(path string, root *syntax.Node) (tests []*test) {
	if root != nil && root.Kind == syntax.Null {
		r.Errorf(diag.Pos{File: path, Line: 1, Column: 1}, "missing-key", "the file is empty; a test file needs `tests`")
		return nil
	}
	if !r.mapping(root, "a test file", fileOptions()) {
		return nil
	}
	lines := map[string]int{}
	for _, n := range r.items(root, "tests") {
		if !r.mapping(n, "a test", testOptions()) {
			continue
		}
		t := &test{name: r.text(n, "name"), pos: n.Pos, settings: r.settings(n)}
		if line := lines[t.name]; line > 0 && t.name != "" {
			r.Errorf(n.Get("name").Pos, "invalid-name", "the test on line %d has this name too", line)
		}
		lines[t.name] = n.Pos.Line
		for _, item := range r.items(n, "turns") {
			if r.mapping(item, "a turn", turnOptions()) {
				t.turns = append(t.turns, r.turn(item))
			}
		}
		tests = append(tests, t)
	}
	return tests
}

func (r *reader) settings(n *syntax.Node) settings {
	s := settings{user: r.text(n, "user"), thread: r.text(n, "thread"), vars: r.vars(n.Given("vars")), mocks: r.mocks(n.Given("mock"))}
	if text := r.text(n, "now"); text != "" {
		var err error
		if s.now, err = parseClockChange(text); err != nil {
			r.Errorf(n.Get("now").Pos, "invalid-value", "%v", err)
		}
	}
	return s
}

func (r *reader) vars(n *syntax.Node) map[string]string {
	vars := map[string]string{}
	for _, pair := range r.entries(n, "`vars`") {
		if r.flow == nil {
			break
		}
		declared, ok := r.find(pair.Key, "vars", r.flow.Graph.Vars)
		if !ok {
			continue
		}
		v, err := declared.Type.Coerce(valueAs(declared.Type, pair.Value))
		if err != nil {
			r.Errorf(pair.Value.Pos, "type-mismatch", "vars.%s: %v", declared.Name, err)
		}
		vars[declared.Name] = value.Text(v)
	}
	return vars
}

// valueAs takes a scalar as it was written where text is wanted, so 007 stays 007.
func valueAs(t value.Type, n *syntax.Node) any {
	if t.Kind == value.String && n.IsScalar() && n.Kind != syntax.Null {
		return n.Text
	}
	return n.Value()
}

func (r *reader) find(name *syntax.Node, owner string, fields []value.Field) (value.Field, bool) {
	names := make([]string, len(fields))
	for i, f := range fields {
		if names[i] = f.Name; f.Name == name.Text {
			return f, true
		}
	}
	r.Errorf(name.Pos, "unknown-field", "%s has no field %q%s", owner, name.Text, spell.HintOrList(name.Text, names, "expected one of"))
	return value.Field{}, false
}

func stateFields(graph *engine.Graph) []value.Field {
	fields := make([]value.Field, len(graph.Fields))
	for i := range fields {
		fields[i] = graph.Fields[i].Field
	}
	return fields
}

// fields reads a mapping from fields of the state to values that pass check.
func (r *reader) fields(parent *syntax.Node, key string, check func(*engine.Field, any) error) map[string]any {
	values := map[string]any{}
	for _, pair := range r.entries(parent.Given(key), "`"+key+"`") {
		if r.flow == nil {
			break
		}
		if _, ok := r.find(pair.Key, "state", stateFields(r.flow.Graph)); !ok || pair.Value.Kind == syntax.Invalid {
			continue
		}
		field, _ := r.flow.Graph.Field(pair.Key.Text)
		values[field.Name] = valueAs(field.Type, pair.Value)
		if err := check(&field, values[field.Name]); err != nil {
			r.Errorf(pair.Value.Pos, "type-mismatch", "state.%s: %v", field.Name, err)
		}
	}
	return values
}

func checkValue(field *engine.Field, v any) error {
	_, err := field.Type.Coerce(v)
	return err
}

func (r *reader) turn(n *syntax.Node) *turn {
	t := &turn{
		pos: n.Pos, settings: r.settings(n), message: r.text(n, "message"), expect: r.expectation(n.Given("expect")),
		edits:       engine.Edits{Set: r.fields(n, "set", checkValue), Writes: r.fields(n, "input", (*engine.Field).CheckWrite)},
		pauseBefore: r.nodeNames(n.Given("pause_before"), "a node's name"),
	}
	for _, pair := range r.entries(n.Given("answers"), "`answers`") {
		r.checkNode(pair.Key)
		t.answers = append(t.answers, answers{pair.Key, r.texts(pair.Value, "an answer")})
	}
	if t.answers != nil && t.hasInput() {
		r.Errorf(n.Key("answers").Pos, "invalid-value", "`answers` takes a turn of its own, without message, set or input")
	}
	return t
}

func (t *turn) hasInput() bool {
	return strings.TrimSpace(t.message) != "" || len(t.edits.Set)+len(t.edits.Writes) > 0
}

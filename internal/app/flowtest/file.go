// Package flowtest reads and runs the tests and the evaluation that stand beside a flow.
// Tests have mocks or recordings in place of models and tools. An evaluation makes a
// test of each of its cases, and asks real models. Both run on a store in memory.
package flowtest

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/textfile"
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
	turns   []*turn
	uploads engine.Uploads // of all its turns and mocks
}

// settings are what a test gives all its turns, or a turn gives itself.
type settings struct {
	user, thread string
	now          clockChange // may be nil
	vars         map[string]string
	mocks        []*mock
}

type turn struct {
	pos     diag.Pos
	written *syntax.Node
	settings
	message     string
	attach      []value.File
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
	return parse(source, discover.FlowOf(path))
}

// Check returns the findings of Load or LoadEval, for files that are read through fsys. fsys and index may be nil.
func Check(source dsl.Source, fsys fs.FS, index *inspect.Index) (diag.List, error) {
	e := &Evaluation{file: File{path: source.Path}}
	r, check := &reader{fsys: fsys, index: index}, e.read
	if discover.IsTest(source.Path) {
		check = func(r *reader, root *syntax.Node) { r.tests(source.Path, root) }
	}
	return e.file.read(r, source, discover.FlowOf(source.Path), check)
}

func parse(source dsl.Source, flowPath string) (*File, diag.List, error) {
	f := &File{path: source.Path}
	findings, err := f.read(&reader{}, source, flowPath, func(r *reader, root *syntax.Node) { f.tests = r.tests(f.path, root) })
	if err != nil || findings.HasErrors() {
		return nil, findings, err
	}
	return f, findings, nil
}

// read compiles the flow, and gives check the reader, which then knows it.
func (f *File) read(r *reader, source dsl.Source, flowPath string, check func(r *reader, root *syntax.Node)) (_ diag.List, err error) {
	var parsed *syntax.File
	parsed, r.List = syntax.Parse(f.path, source.Data)
	f.flow.Path = flowPath
	if f.flow.Data, err = textfile.ReadFS(r.fsys, flowPath, syntax.MaxFileSize); err != nil {
		r.Errorf(diag.Pos{File: f.path, Line: 1, Column: 1}, "unknown-file", "a test or an evaluation stands beside its flow: %v", err)
	} else if r.flow, err = r.layoutOf(f.flow); err == nil {
		r.scope = assertScope(r.flow)
	} else if flowErrors, ok := errors.AsType[diag.List](err); ok {
		r.List = append(r.List, flowErrors...)
	} else {
		return nil, err
	}
	check(r, parsed.Root)
	return parsed.Finish(r.List), nil
}

// lookOnly compiles a flow the same way on every machine, only to look at it.
func lookOnly(fsys fs.FS) dsl.Options {
	return dsl.Options{FS: fsys, Offline: true, NoWarnings: true, Getenv: func(string) string { return "" }}
}

func layoutOf(source dsl.Source, fsys fs.FS) (*inspect.Layout, error) {
	flow, err := dsl.Compile(source, lookOnly(fsys))
	if err != nil {
		return nil, err
	}
	return inspect.Of(flow).Layout(), flow.Close()
}

func (r *reader) tests(path string, root *syntax.Node) (tests []*test) {
	if root != nil && root.Kind == syntax.Null {
		r.Errorf(diag.Pos{File: path, Line: 1, Column: 1}, "missing-key", "the file is empty; a test file needs `tests`")
		return nil
	}
	if !r.mapping(root, "a test file", fileOptions()) {
		return nil
	}
	r.indexRecording(path)
	lines := map[string]int{}
	for _, n := range r.items(root, "tests") {
		if !r.mapping(n, "a test", testOptions()) {
			continue
		}
		r.uploads = engine.Uploads{}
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
		t.uploads, tests = r.uploads, append(tests, t)
	}
	return tests
}

func (r *reader) settings(n *syntax.Node) settings {
	s := settings{user: r.text(n, "user"), thread: r.text(n, "thread"), vars: r.vars(n), mocks: r.mocks(n.Given("mock"))}
	if text := r.text(n, "now"); text != "" {
		var err error
		if s.now, err = parseClockChange(text); err != nil {
			r.Errorf(n.Get("now").Pos, "invalid-value", "%v", err)
		}
	}
	return s
}

func (r *reader) vars(parent *syntax.Node) map[string]string {
	vars := map[string]string{}
	r.eachField(parent, "vars", "vars", func(declared value.Field, written any) error {
		v, err := declared.Type.Coerce(written)
		vars[declared.Name] = value.Text(v)
		return err
	})
	return vars
}

// fields reads a mapping from fields of the state to values that pass check.
func (r *reader) fields(parent *syntax.Node, key string, check func(*engine.Field, any) error) map[string]any {
	values := map[string]any{}
	r.eachField(parent, key, "state", func(declared value.Field, written any) error {
		field, _ := r.flow.Graph.Field(declared.Name)
		values[field.Name] = written
		return check(&field, written)
	})
	return values
}

// eachField passes use the entries of a mapping whose keys name fields of
// owner, "state" or "vars". It reports other keys, and the errors of use.
func (r *reader) eachField(parent *syntax.Node, key, owner string, use func(declared value.Field, written any) error) {
	entries := r.entries(parent.Given(key), "`"+key+"`")
	if r.flow == nil {
		return
	}
	fields, kind := r.flow.Graph.Vars, inspect.Var
	if owner == "state" {
		fields, kind = stateFields(r.flow.Graph), inspect.Field
	}
	r.index.OfferKeys(parent.Get(key), func() []inspect.Choice { return inspect.All(r.flow.Names, kind) })
	names := lists.Map(fields, func(f value.Field) string { return f.Name })
	for _, pair := range entries {
		if i := slices.Index(names, pair.Key.Text); i < 0 {
			r.reportUnknown(pair.Key, "unknown-field", owner+" has no field", names)
		} else if pair.Value.Kind != syntax.Invalid {
			r.index.Refer(r.flow.Names, kind, pair.Key)
			r.index.OfferWhole(pair.Value, func() []inspect.Choice { return inspect.Values(fields[i].Type) })
			if err := use(fields[i], r.valueOf(fields[i].Type, pair.Value)); err != nil {
				r.Errorf(pair.Value.Pos, "type-mismatch", "%s.%s: %v", owner, names[i], err)
			}
		}
	}
}

// valueAs takes a scalar as it was written where text is wanted, so 007 stays 007.
func valueAs(t value.Type, n *syntax.Node) any {
	if t.Kind == value.String && n.IsScalar() && n.Kind != syntax.Null {
		return n.Text
	}
	return n.Value()
}

func stateFields(graph *engine.Graph) []value.Field {
	return lists.Map(graph.Fields, func(f engine.Field) value.Field { return f.Field })
}

func checkValue(field *engine.Field, v any) error {
	_, err := field.Type.Coerce(v)
	return err
}

func (r *reader) turn(n *syntax.Node) *turn {
	t := &turn{
		pos: n.Pos, written: n, settings: r.settings(n), message: r.text(n, "message"), attach: r.files(n.Given("attach")), expect: r.expectation(n.Given("expect")),
		edits:       engine.Edits{Set: r.fields(n, "set", checkValue), Writes: r.fields(n, "input", (*engine.Field).CheckWrite)},
		pauseBefore: r.nodeNames(n.Given("pause_before"), "a node's name"),
	}
	r.indexAnswers(n.Given("answers"))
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
	return strings.TrimSpace(t.message) != "" || len(t.attach)+len(t.edits.Set)+len(t.edits.Writes) > 0
}

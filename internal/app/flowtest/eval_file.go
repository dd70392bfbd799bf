package flowtest

import (
	"slices"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/exprs"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/nodes"
)

// An Evaluation is a checked NAME.eval.yaml, with its cases.
type Evaluation struct {
	file         File
	layout       *inspect.Layout
	scope        *exprs.Scope // of scores and assertions
	script       script
	cases        []*evalCase
	scores       []*score
	inputs       []string // the files that it is read from
	live, mocked []toolRef
}

// EvalSchema returns the JSON Schema of an evaluation.
func EvalSchema() []byte { return grammar.EvalSchema(evalOptions(), judgeOptions()) }

func evalOptions() []nodes.Option {
	cases := key("cases", anyType, "A CSV or JSON lines file, relative to this one, or a list of mappings. Each row is `case`.")
	scores := key("scores", value.MapOf(anyType), "By name, an expression that gives a bool or a number in 0..1, or {judge: TEXT, model: ENTRY}.")
	cases.Required, scores.Required = true, true
	return slices.Concat([]nodes.Option{
		cases, scores,
		key("min", value.MapOf(value.Type{Kind: value.Number}), "The lowest mean that passes, by score."),
		key("live", textsType, "The tools and MCP servers that may really be called."),
		{Name: "turns", Kind: nodes.Group, Many: true, Options: turnOptions(), Description: "What happens in each case, if that is more than one turn."},
	}, turnOptions())
}

func judgeOptions() []nodes.Option {
	criterion := key("judge", stringType, "What must be true of the conversation.")
	criterion.Required = true
	return []nodes.Option{criterion, key("model", stringType, "The entry of the flow's models that judges. The default is `default`.")}
}

// LoadEval reads an evaluation and its cases, and checks them against the flow beside
// it, calling nothing. With any error among the findings, the Evaluation is nil.
func LoadEval(path string) (*Evaluation, diag.List, error) {
	source, err := dsl.Load(path)
	if err != nil {
		return nil, nil, err
	}
	e := &Evaluation{file: File{path: path}}
	findings, err := e.file.read(&reader{}, source, discover.FlowOf(path), e.read)
	if err != nil || findings.HasErrors() {
		return nil, findings, err
	}
	return e, findings, nil
}

func (e *Evaluation) read(r *reader, root *syntax.Node) {
	if root != nil && root.Kind == syntax.Null {
		r.Errorf(diag.Pos{File: e.file.path, Line: 1, Column: 1}, "missing-key", "the file is empty; an evaluation needs `cases` and `scores`")
		return
	}
	if !r.mapping(root, "an evaluation", evalOptions()) || r.flow == nil {
		return
	}
	e.layout, e.script, e.scores = r.flow, r.script(root), r.scores(root)
	e.live = lists.Map(r.texts(root.Given("live"), "a tool's name"), r.liveTool)

	r.scope = r.scope.With("turns", value.ListOf(turnType()))
	uses := slices.Concat(e.script.uses(r.flow), usesOf(e.scores, r.scope), e.script.assertions(r.scope))
	t := r.caseTable(root.Given("cases"), append(columnsOf(uses), e.script.defaultColumns()...))
	if t == nil {
		return
	}
	uses = append(uses, e.script.takeDefaults(r, t)...)
	caseType := r.typeColumns(t, uses)
	r.scope = r.scope.With("case", caseType)
	e.scope = r.scope
	r.indexEvaluation(root, &e.script, t)
	for _, s := range e.scores {
		s.compile(r, t)
	}
	if e.script.compile(r, caseType); !r.HasErrors() {
		sent := slices.DeleteFunc(e.script.uses(r.flow), func(u use) bool { return u.isExpected })
		e.cases, e.inputs = r.identify(t, columnsOf(sent)), []string{e.file.path, e.file.flow.Path, t.rows[0].pos.File}
		e.checkCases(r)
	}
}

// checkCases makes each case's test, and drops it again, so that only the files of running cases are in memory.
func (e *Evaluation) checkCases(r *reader) {
	const mostFindings = 20
	seen := map[string]bool{}
	for _, c := range e.cases {
		t, findings := e.testOf(c)
		if findings != nil {
			if r.List = append(r.List, findings...).Sorted(); len(r.List) >= mostFindings {
				return
			}
		}
		for _, m := range slices.Concat(append(lists.Map(t.turns, func(t *turn) []*mock { return t.mocks }), t.mocks)...) {
			if m.tool != "" && !seen[m.tool] && findings == nil {
				seen[m.tool], e.mocked = true, append(e.mocked, r.resolveTool(m.tool, m.pos))
			}
		}
	}
}

package exprs

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine/value"
)

var templates = map[string]any{
	"":                                      "",
	"costs $5 {a} }":                        "costs $5 {a} }",
	"$${state.count} ${state.count}":        "${state.count} 3",
	`${"$"}${state.count}`:                  "$3",
	"${state.count}":                        3,
	"${ state.budget }":                     nil,
	"${state.count}\n":                      "3\n",
	"[${state.budget}]":                     "[]",
	"去${state.目的地}：${state.tags}":           `去杭州西湖：["b","c","a"]`,
	"${ {a: {b: '}'}}.a.b }${`\\`}":         `}\`,
	`${"\"}" /* it's } */}!`:                `"}!`,
	`${"${state.count}"}`:                   "${state.count}",
	":${filter(state.docs, .score > 0.5)}":  ":[1] B (b.md)\nBeta",
	":${filter(state.docs, false)}":         ":",
	":${filter(state.tags, false)}":         ":[]",
	":${state.facts}":                       ":",
	":${reverse(take(state.messages, 1))}":  ":user: Hi",
	"${state.done ? state.docs : []}":       []value.Document{},
	"${state.ratio} ${state.done} ${now()}": "0.5 false 2026-03-02T12:00:00Z",
}

func TestTemplateJoinsItsParts(t *testing.T) {
	for source, want := range templates {
		e, problems := testScope().Template(source)
		if len(problems) > 0 {
			t.Errorf("%s: %+v", source, problems)
			continue
		}
		if got, err := e.Eval(newEnv()); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s = %#v, %v; want %#v", source, got, err, want)
		}
	}
}

func TestTemplateReportsEveryExpression(t *testing.T) {
	const source = "你好 ${state.naem}\n${} ${\"杭\" + 1} ${it's} end"
	e, problems := testScope().Template(source)
	if e != nil {
		t.Error("a broken template compiles")
	}
	wantProblems(t, source, problems, finding{codeUnknownField, "naem", ""}, finding{codeSyntax, "${}", "no expression"},
		finding{codeMismatch, `"杭" + 1`, ""}, finding{codeSyntax, "${", "still open"})
}

func TestOnlyPlainTextIsConstant(t *testing.T) {
	for source, want := range map[string]any{"": "", "a $${b}": "a ${b}", "${1}": nil, "a${1}": nil} {
		e, _ := testScope().Template(source)
		if got, ok := e.Constant(); got != want || ok != (want != nil) {
			t.Errorf("%s: got %v, %v; want %v", source, got, ok, want)
		}
	}
}

func TestReadsListEachUse(t *testing.T) {
	const source = `去${state.目的地} ${state[input]} ${let run = 1; run} ${state["docs"][0].id} ${0 < run.step < 9}`
	e, _ := testScope().Template(source)
	var got [][3]string
	for _, r := range e.Reads() {
		got = append(got, [3]string{r.Root, r.Field, source[r.Offset : r.Offset+r.Length]})
	}
	want := [][3]string{
		{"state", "目的地", "state.目的地"}, {"state", "", "state"}, {"input", "", "input"},
		{"state", "docs", `state["docs"]`}, {"run", "step", "run.step"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

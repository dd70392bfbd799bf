package dsl_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
)

func checkIn(t *testing.T, files map[string]string, path string) dsl.Diagnostics {
	t.Helper()
	t.Chdir(folderOf(t, files))
	source, err := dsl.Load(path)
	must(t, err)
	return dsl.Check(source, dsl.Options{Getenv: noEnvironment})
}

func TestAMistakeInASharedFileIsReportedOnceOnItsLine(t *testing.T) {
	const v, uses, calls = "version: 1\n", "use: [lib/a.yaml]\n", "nodes:\n  x: {type: call, tool: t}\n"
	const prompted = "state: {n: string}\nnodes:\n  x: {type: llm, prompt: {file: p.md}, into: n}\n  y: {type: llm, prompt: {file: p.md}, into: n}\n"
	for name, c := range map[string]struct{ flow, a, b, prompt, want, words string }{
		"nothing wrong":        {flow: uses + calls, a: v + "use: b.yaml\n", b: v + "tools: {t: {expr: '1'}}\n"},
		"reached twice":        {flow: "use: [lib/a.yaml, lib/../lib/b.yaml]\n", a: v + "use: b.yaml\n", b: v + "vars: {n: 1}\n"},
		"a used tool":          {flow: uses + calls, a: v + "tools:\n  t: {expr: '1 +'}\n", want: "lib/a.yaml:3 error expr-syntax"},
		"an unused tool":       {flow: uses, a: v + "tools:\n  t: {expr: '1 +'}\n", want: "lib/a.yaml:3 error expr-syntax"},
		"a type used twice":    {flow: uses + "state: {a: T, b: T}\n", a: v + "types:\n  T: nmuber\n", want: "lib/a.yaml:3 error unknown-type"},
		"broken YAML":          {flow: uses + calls, a: v + "tools: {t: [\n", want: "lib/a.yaml:2 error yaml-syntax"},
		"a flow's key":         {flow: uses, a: v + "state: {}\n", want: "lib/a.yaml:2 error unknown-key"},
		"a flow as a library":  {flow: uses, a: completed(""), want: "flow.yaml:1 error invalid-value"},
		"a library as a flow":  {flow: "nodes:\n  x: {type: flow, file: lib/a.yaml}\n", a: v + "vars: {n: 1}\n", want: "flow.yaml:2 error invalid-value"},
		"a missing library":    {flow: "use: gone.yaml\nstate: {a: {type: T, default: '${vars.n}'}}\n" + calls, want: "flow.yaml:1 error unknown-file", words: "gone.yaml"},
		"a cycle":              {flow: uses, a: v + "use: b.yaml\n", b: v + "use: a.yaml\n", want: "lib/b.yaml:2 error recursion", words: "lib/a.yaml uses lib/b.yaml uses lib/a.yaml"},
		"from its other end":   {flow: "use: lib/b.yaml\n", a: v + "use: b.yaml\n", b: v + "use: a.yaml\n", want: "lib/b.yaml:2 error recursion", words: "lib/a.yaml uses lib/b.yaml uses lib/a.yaml"},
		"one name twice":       {flow: "use: [lib/a.yaml, lib/b.yaml]\n", a: v + "vars: {n: 1}\n", b: v + "vars: {n: 2}\n", want: "lib/b.yaml:2 error duplicate-key", words: "lib/a.yaml:2"},
		"which a flow settles": {flow: "use: [lib/a.yaml, lib/b.yaml]\nvars: {n: 3}\n", a: v + "vars: {n: 1}\n", b: v + "vars: {n: 2}\n"},
		"a field it lacks":     {flow: uses + calls, a: v + "tools:\n  t: {update: {n: 1}}\n", want: "lib/a.yaml:3 error unknown-field", words: "as flow.yaml uses"},
		"which is not needed":  {flow: uses, a: v + "tools:\n  t: {update: {n: '${state.m}'}}\n"},
		"an unused key":        {flow: uses, a: v + "models:\n  m: {model: openai/x, api_key: abcdefgh1234}\n"},
		"a used key":           {flow: uses + prompted, a: v + "models:\n  default: {model: openai/x, api_key: abcdefgh1234}\n", want: "lib/a.yaml:3 warning secret"},
		"a dropped approval":   {flow: uses + "tools: {t: {expr: '2'}}\n", a: v + "tools: {t: {expr: '1', approve: true}}\n", want: "flow.yaml:2 warning approval-dropped"},
		"one that is meant":    {flow: uses + "tools: {t: {expr: '2', approve: false}}\n", a: v + "tools: {t: {expr: '1', approve: true}}\n"},
		"a prompt":             {flow: prompted, prompt: "\ufeffFirst\r\n中文 ${state.m}\r\n", want: "p.md:2 error unknown-field", words: "2 | 中文 ${state.m}"},
		"its warning":          {flow: prompted, prompt: "{{ state.n }}", want: "p.md:1 warning literal-placeholder"},
		"silenced":             {flow: strings.Replace(prompted, "into: n}\n", "into: n} # graphrun:ignore literal-placeholder\n", 1), prompt: "{{ state.n }}"},
		"not text":             {flow: prompted, prompt: "a\n\xff", want: "p.md:2 error encoding"},
		"a missing prompt":     {flow: "nodes:\n  x: {type: reply, text: {file: gone.md}}\n", want: "flow.yaml:2 error unknown-file"},
		"names called file":    {flow: "vars: {file: a}\nstate: {file: string}\nnodes:\n  file: {type: set, update: {file: b}}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			found := checkIn(t, map[string]string{"flow.yaml": completed(c.flow), "lib/a.yaml": c.a, "lib/b.yaml": c.b, "p.md": c.prompt}, "flow.yaml")
			if outline(found) != c.want || !strings.Contains(found.Error(), c.words) {
				t.Errorf("got:\n%v\nwant %s with %q", found, c.want, c.words)
			}
		})
	}
}

func TestALibraryIsCheckedWithoutAFlow(t *testing.T) {
	found := checkIn(t, map[string]string{"a.yaml": "version: 1\ntools:\n  t: {update: {n: '${state.m}'}}\n  u: {expr: vars.gone}\n"}, "a.yaml")
	if got := outline(found); got != "a.yaml:4 error unknown-field" {
		t.Errorf("got %v", found)
	}
}

func TestAFlowsVersionCoversWhatItIncludes(t *testing.T) {
	files := map[string]string{
		"flow.yaml": completed("use: lib.yaml\nnodes:\n  x: {type: reply, text: {file: p.md}}\n"), "p.md": "Hello", "unused.md": "Note",
		"lib.yaml": "version: 1\nvars: {n: 1}\ntools: {t: {expr: '1', description: {file: unused.md}}}\n",
	}
	hash := func(name, text string, options dsl.Options) string {
		changed := maps.Clone(files)
		changed[name] = text
		t.Chdir(folderOf(t, changed))
		return start(t, sourceOf(changed["flow.yaml"]), options).flow.Graph.Hash
	}
	same := hash("other", "", dsl.Options{})
	if hash("lib.yaml", "# A comment.\n"+files["lib.yaml"], dsl.Options{NoWarnings: true}) != same {
		t.Error("a comment, or checking less, changed the version")
	}
	if hash("p.md", "Bye", dsl.Options{}) == same || hash("lib.yaml", strings.Replace(files["lib.yaml"], "{n: 1", "{n: 2", 1), dsl.Options{}) == same {
		t.Error("a change left the version as it was")
	}
}

func TestTypesThatDoubleAtEachLevelAreRefused(t *testing.T) {
	text := "types:\n  T0: int\n"
	for i := range 30 {
		text += fmt.Sprintf("  T%d: {type: object, fields: {a: T%d, b: T%[2]d}}\n", i+1, i)
	}
	if found := check(completed(text + "state: {x: T30}\n")); len(found) != 1 || found[0].Code != "limit" {
		t.Errorf("got %v", found)
	}
}

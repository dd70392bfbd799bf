package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lists"
)

// here marks a place in a test's text.
const here = "‸"

type files map[string]string

// A project is a folder, which is also the workspace's.
type project struct {
	testing.TB
	*Workspace
	folder string
	marked string // the file with the mark, which is open
	offset int
}

func newProject(t testing.TB, sets ...files) *project {
	p := &project{TB: t, Workspace: New(), folder: t.TempDir()}
	p.SetFolders([]string{p.folder})
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	for name, text := range all {
		if p.write(name, strings.Replace(text, here, "", 1)); strings.Contains(text, here) {
			p.edit(name, text)
		}
	}
	return p
}

func (p *project) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.folder, name) }

func (p *project) write(name, text string) {
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
	p.must(os.WriteFile(p.path(name), []byte(text), 0o600))
}

// edit changes a file without saving it.
func (p *project) edit(name, text string) {
	p.marked, p.offset = p.path(name), strings.Index(text, here)
	p.Open(p.marked, NewText(strings.Replace(text, here, "", 1)))
}

func (p *project) at() diag.Pos { return p.Pos(p.marked, p.offset) }

func (p *project) relative(text string) string {
	return filepath.ToSlash(strings.ReplaceAll(text, p.folder+string(filepath.Separator), ""))
}

func (p *project) places(places []diag.Pos) string {
	return p.relative(strings.Join(lists.Map(places, diag.Pos.String), " "))
}

func (p *project) findings() string {
	return p.relative(strings.Join(lists.Map(p.Findings(), func(d diag.Diagnostic) string { return d.Pos.String() + " " + d.Code }), ", "))
}

func (p *project) found() discover.Files {
	found, err := discover.Find([]string{p.folder})
	p.must(err)
	return found
}

// shop has each kind of file. Tests put lines in place of its comments.
var shop = files{
	"flow.yaml": `version: 1
use: [shared/lib.yaml]
# top
vars: {limit: 3}
models: {fast: openai/a}
knowledge: {faq: {files: docs}}
state:
  messages: {type: messages, keep_last: 9}
  docs: documents
  topic: {type: string, enum: [billing, needs review], description: What it is about.}
  count: {type: int, reducer: add}
  客户: Customer
  odd-name: bool
  scan: {type: file, nullable: true}
  # state
nodes:
  find: {type: retrieve, from: faq, into: docs}
  sort: {type: llm, prompt: "${input}", into: [topic, 客户]}
  front:
    type: agent
    system: {file: prompts/system.md}
    tools: [refund]
    handoffs: [back]
    # agent
  back: {type: agent, handoffs: [front], tools: [notes]}
  sub: {type: flow, file: child.yaml, with: {subject: "${state.topic}"}, into: {count: total}}
  # nodes
edges:
  - {from: START, to: find}
  - {from: find, to: sort}
  - {from: sort, to: sub, when: state.count < vars.limit}
  - {from: sort, to: front}
  # edges
`,
	"child.yaml": `version: 1
state: {subject: string, total: int}
nodes: {guess: {type: llm, model: fast, prompt: "${state.subject}", into: total}}
edges: [{from: START, to: guess}]
`,
	"shared/lib.yaml": `version: 1
vars: {shop: Acme}
types:
  Customer: {type: object, fields: {name: string, tier: {type: string, enum: [gold, plain]}}}
tools:
  notes: {memory: [put, search]}
  refund:
    parameters: {amount: number}
    expr: args.amount + state.count
    # tool
# library
`,
	"prompts/system.md": "You work at ${vars.shop}. 😀 ${state.docs} ${state.topic}\n# prompt\n",
	"docs/faq.md":       "Tea is green.\n",
	"flow.test.yaml": `tests:
  - name: refunds
    turns:
      - message: hi
        mock:
          sort: {topic: billing, 客户: {name: Ann}}
          sub/guess: {total: 2}
        # turn
        expect:
          path: [find, sort, sub]
          # expect
`,
	"flow.eval.yaml": `cases: [{text: hi, label: billing}]
message: ${case.text}
scores:
  right: state.topic == case.label
  # scores
# evaluation
`,
	"compose.yaml": "services: {web: {image: nginx}}\n# other\n",
}

// shopWith puts text in place of a comment, whose indentation all its lines get.
func shopWith(t testing.TB, comment, text string) *project {
	for name, content := range shop {
		for line := range strings.Lines(content) {
			if indent, ok := strings.CutSuffix(line, "# "+comment+"\n"); ok {
				return newProject(t, shop, files{name: strings.Replace(content, line, indent+strings.ReplaceAll(text, "\n", "\n"+indent)+"\n", 1)})
			}
		}
	}
	panic("no comment " + comment)
}

// shopAt marks a place, given with the text around it.
func shopAt(t testing.TB, name, around string) *project {
	plain := strings.Replace(around, here, "", 1)
	if !strings.Contains(shop[name], plain) {
		panic("no text " + plain)
	}
	return newProject(t, shop, files{name: strings.Replace(shop[name], plain, around, 1)})
}

func TestFindingsAreThoseOfValidate(t *testing.T) {
	broken := files{}
	for name, text := range shop {
		broken[name] = strings.NewReplacer("state.count", "state.cont", "vars.shop", "vars.shp", "path:", "pth:").Replace(text)
	}
	for _, set := range []files{shop, broken} {
		p := newProject(t, set)
		for name, text := range set {
			p.edit(name, text)
		}
		want, err := Validate(p.found())
		if p.must(err); want.HasErrors() != (set["flow.yaml"] != shop["flow.yaml"]) || !slices.EqualFunc(p.Findings(), want, func(a, b diag.Diagnostic) bool { return p.relative(a.String()) == p.relative(b.String()) }) {
			t.Errorf("got\n%v\nwant\n%v", p.Findings(), want)
		}
	}
}

func TestFindingsFollowUnsavedEdits(t *testing.T) {
	p := newProject(t, shop)
	p.edit("child.yaml", shop["child.yaml"])
	p.edit("compose.yaml", "version: 1\nmodels: [{name: another tool's}]\n")
	expect := func(want string) {
		if t.Helper(); p.findings() != want {
			t.Errorf("got %q, want %q", p.findings(), want)
		}
	}
	expect("") // the caller has the subflow's model

	p.edit("prompts/system.md", "😀 ${state.topc}")
	expect("prompts/system.md:1:11 unknown-field")
	p.Close(p.path("prompts/system.md"))
	p.edit("flow.yaml", shop["flow.yaml"])
	p.edit("shared/lib.yaml", strings.Replace(shop["shared/lib.yaml"], "refund:", "repay:", 1))
	expect("flow.yaml:22:13 unknown-tool")
	p.Close(p.path("shared/lib.yaml"))
	expect("")

	p.must(os.Remove(p.path("prompts/system.md")))
	expect("flow.yaml:21:20 unknown-file")
	if p.Knows(p.path("compose.yaml")) || !p.Knows(p.path("prompts/system.md")) {
		t.Error("a file is known only if it is a flow's")
	}
}

func TestAClosedTestIsCheckedWhenItsFlowIsSaved(t *testing.T) {
	p := newProject(t, shop, files{"flow.test.yaml": "tests: [{name: a, turns: [{set: {odd-name: true}}]}]"})
	p.edit("flow.yaml", shop["flow.yaml"])
	before := p.findings()
	p.edit("flow.yaml", strings.Replace(shop["flow.yaml"], "odd-name", "other", 1))
	if p.Changed(p.marked); before != "" || p.findings() != "flow.test.yaml:1:34 unknown-field" {
		t.Errorf("got %q, then %q", before, p.findings())
	}
}

func TestWhichFilesAreOurs(t *testing.T) {
	p := newProject(t)
	for name, text := range (files{"chart.test.yaml": "suite: a\ntests: [{it: works}]\n", "cluster.yaml": "version: 3\nnodes: [a]\n", "lib.yaml": "version: 1\nvars: {a: 1}\n"}) {
		p.edit(name, text)
	}
	before := p.findings()
	if p.edit("lib.yaml", "version: 1\nvars: {a: 1}\ntols: {}\n"); before != "" || p.findings() != "lib.yaml:3:1 unknown-key" {
		t.Errorf("got %q, then %q", before, p.findings())
	}
}

func TestAnUnfinishedLineHidesNothingElse(t *testing.T) {
	p := newProject(t, shop)
	p.edit("shared/lib.yaml", shop["shared/lib.yaml"]+"    tim\n")
	p.edit("flow.yaml", strings.NewReplacer("# agent", "ret", "vars.limit", "vars.sh‸op", "${input}", "${state.}").Replace(shop["flow.yaml"]))
	if got := p.places(p.Definitions(p.at())); got != "shared/lib.yaml:2:8" || len(p.Outline(p.marked)) == 0 {
		t.Errorf("the definition is at %q", got)
	}
	for name, text := range (files{"prompts/system.md": "${vars.‸", "flow.test.yaml": "tests:\n  - turns:\n      - expect: {assert: vars.‸"}) {
		if p.edit(name, text); len(p.Complete(p.marked, p.offset)) != 2 {
			t.Errorf("%s: got %v", name, p.Complete(p.marked, p.offset))
		}
	}
}

func TestAPromptFindsItsFlowWithNoFolderOpen(t *testing.T) {
	p := newProject(t, shop, files{"prompts/system.md": "${state.‸docs} ${state.topc}"})
	p.SetFolders(nil)
	if uses := p.places(p.References(p.at(), false)); p.findings() != "prompts/system.md:1:23 unknown-field" || !strings.Contains(uses, "flow.yaml:17") {
		t.Errorf("got %q, and the uses %q", p.findings(), uses)
	}
}

func TestHover(t *testing.T) {
	for _, c := range [][]string{
		{"flow.yaml", "state.cou‸nt <", "field `count`: `int`", "reducer: add", "Written by `sub`", "Read by `front`, `sort → sub`"},
		{"flow.yaml", "  ‸topic: {", "string (billing, needs review)", "What it is about."},
		{"prompts/system.md", "😀 ${state.‸docs}", "`documents`", "Written by `find`"},
		{"flow.yaml", "count ‸< vars", "`state.count < vars.limit`: `bool`"},
		{"flow.yaml", "${in‸put}", "`input`: `string`"},
		{"flow.yaml", "keep_‸last", "`keep_last`: `int`, from 1", "Drops the oldest"},
		{"flow.yaml", "hand‸offs: [back]", "transfer_to_NODE"},
		{"flow.yaml", "type: retr‸ieve", "`retrieve`: "},
		{"flow.yaml", "[ref‸und]", "tool `refund`", "args.amount: number"},
		{"flow.yaml", "reducer: a‸dd", "How a write changes"},
		{"flow.yaml", "Cust‸omer", ".tier: string"},
		{"flow.yaml", "sta‸te.count <", "at its end"},
		{"shared/lib.yaml", "args.am‸ount", "`args.amount`: `number`"},
		{"shared/lib.yaml", "state.co‸unt", "reducer: add"},
		{"flow.test.yaml", "pa‸th:", "The nodes that ran"},
		{"flow.eval.yaml", "case.la‸bel", "`case.label`: `string"},
	} {
		p := shopAt(t, c[0], c[1])
		text, pos := p.Hover(p.at())
		for _, want := range c[2:] {
			if !strings.Contains(text, want) || !pos.Covers(p.at()) {
				t.Errorf("%s: %q at %v lacks %q", c[1], text, pos, want)
			}
		}
	}
	p := shopWith(t, "state", `x‸: {type: int, description: "![a](http://example.com/a.png) <img src=a>"}`)
	if text, _ := p.Hover(p.at()); !strings.Contains(text, `!\[a](http://example.com/a.png) \<img`) {
		t.Errorf("a description became markup: %s", text)
	}
}

func TestDefinitionsAndReferences(t *testing.T) {
	for _, c := range [][4]string{
		{"flow.yaml", "state.‸topic}", "flow.yaml:10:3", "flow.eval.yaml:4:16 flow.test.yaml:6:18 flow.yaml:18:48 flow.yaml:26:64 prompts/system.md:1:51"},
		{"prompts/system.md", "vars.shop‸", "shared/lib.yaml:2:8", "prompts/system.md:1:20"},
		{"flow.test.yaml", "sub/gu‸ess", "child.yaml:3:9", "child.yaml:4:27 flow.test.yaml:7:15"},
		{"flow.yaml", "count: to‸tal", "child.yaml:2:26", "child.yaml:3:75 flow.test.yaml:7:23 flow.yaml:26:88"},
		{"child.yaml", "fa‸st", "flow.yaml:5:10", "child.yaml:3:35"},
		{"flow.yaml", "Cust‸omer", "shared/lib.yaml:4:3", "flow.yaml:12:7"},
		{"flow.yaml", "prompts/sy‸stem", "prompts/system.md:1:1", "flow.yaml:21:20"},
		{"flow.yaml", "shared/l‸ib", "shared/lib.yaml:1:1", "flow.yaml:2:7"},
		{"flow.yaml", "ver‸sion", "", ""},
	} {
		p := shopAt(t, c[0], c[1])
		if definitions, uses := p.places(p.Definitions(p.at())), p.places(p.References(p.at(), false)); definitions != c[2] || uses != c[3] {
			t.Errorf("%s is declared at %q and used at %q", c[1], definitions, uses)
		}
	}
}

func TestOutline(t *testing.T) {
	p := newProject(t, shop)
	for name, want := range map[string]string{
		"child.yaml":     "state[subject total] nodes[guess] edges[START → guess]",
		"flow.test.yaml": "tests[refunds]",
		"compose.yaml":   "",
	} {
		got := lists.Map(p.Outline(p.path(name)), func(h Heading) string {
			return h.Name + "[" + strings.Join(lists.Map(h.Children, func(h Heading) string { return h.Name }), " ") + "]"
		})
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

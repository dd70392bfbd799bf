package workspace

import (
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/inspect"
)

// rename saves the changed files, and returns them.
func (p *project) rename(at diag.Pos, to string) (files, error) {
	edits, _, err := p.Rename(at, to)
	changed := files{}
	for path, t := range (overlay{}).edited(edits) {
		changed[p.relative(path)] = t.content
		p.write(p.relative(path), t.content)
		p.Close(path)
	}
	return changed, err
}

func TestEachNameOfTheShippedFlowsCanBeRenamed(t *testing.T) {
	all := shipped(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if path.Dir(name) != "." || path.Ext(name) != ".yaml" || strings.Count(name, ".") > 1 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, all)
			names := p.unit(p.path(name)).flow.Layout().Names
			for _, kind := range []inspect.Kind{inspect.Field, inspect.Node, inspect.Var, inspect.Tool} {
				for i, old := range names.Declared(kind) {
					to := []string{old + "_2", "新" + old, "the-" + old}[i%3]
					if kind == inspect.Tool || kind == inspect.Node { // providers take only ASCII for a tool, or a handoff
						to = strings.Replace(to, "新", "new", 1)
					}
					changed, err := p.rename(names.Entry(kind, old).Key.Pos, to)
					if err != nil {
						t.Errorf("%s %s: %v", kind, old, err)
					}
					if has := regexp.MustCompile(`was: \[?` + old + `\b`).MatchString(changed[name]); has != (kind == inspect.Field || kind == inspect.Node) {
						t.Errorf("%s %s has a was: %v", kind, old, has)
					}
					p.checkAndTest(changed, old)
					for file, text := range changed {
						if strings.Count(text, "# ") != strings.Count(all[file], "# ") {
							t.Errorf("%s %s: %s has lost a comment", kind, old, file)
						}
						p.write(file, all[file])
						p.Changed(p.path(file))
					}
				}
			}
		})
	}
}

// checkAndTest does what validate --strict and test do, for the flows that read a changed file.
func (p *project) checkAndTest(changed files, what string) {
	var paths []string
	for name := range changed {
		paths = append(paths, p.users(p.path(name))...)
		if discover.IsYAML(name) {
			paths = append(paths, p.path(name))
		}
	}
	found, err := discover.Find(paths)
	p.must(err)
	if findings, err := Validate(found); err != nil || len(findings) > 0 {
		p.Errorf("after renaming %s: %v %v", what, findings, err)
		return
	}
	for _, path := range found.Tests {
		file, _, err := flowtest.Load(path)
		p.must(err)
		p.must(file.Run(p.Context(), flowtest.Options{}, func(r flowtest.Result) {
			if !r.Passed {
				p.Errorf("after renaming %s: %s: %+v", what, r.Name, r.Failures)
			}
		}))
	}
}

const ending = "nodes: {n: {type: reply, text: hi}}\nedges: [{from: START, to: n}]\n"

func TestARenamedFieldKeepsItsOldNames(t *testing.T) {
	for before, want := range map[string]string{
		"  ‸a: int # note":                                   "  b: {type: int, was: a} # note",
		"  ‸a: 'list<int>'":                                  "  b: {type: 'list<int>', was: a}",
		`  "‸a": {"type": "int"}`:                            `  "b": {"type": "int", "was": "a"}`,
		"  ‸a: {default: 1, type: int, }":                    "  b: {default: 1, type: int, was: a, }",
		"  ‸a:\n    type: int # note\n    default: 1":        "  b:\n    type: int # note\n    was: a\n    default: 1",
		"  ‸a: {type: int, was: z}":                          "  b: {type: int, was: [a, z]}",
		"  ‸a: {type: int, was: b}":                          "  b: {type: int, was: a}",
		"  ‸a: {type: int, was: []}":                         "  b: {type: int, was: [a]}",
		"  ‸a: {type: int, was: [y, z]}":                     "  b: {type: int, was: [a, y, z]}",
		"  ‸a: {type: int, was: {z: old * 2}}":               "  b: {type: int, was: {a: old, z: old * 2}}",
		"  ‸a:\n    type: int\n    was:":                     "  b:\n    type: int\n    was: a",
		"  ‸a:\n    type: int\n    was:\n    - z":            "  b:\n    type: int\n    was:\n    - a\n    - z",
		"  ‸a: &t int\n  c: *t":                              "  b: {type: &t int, was: a}\n  c: *t",
		"  ‸a: &t {type: int}\n  c: *t":                      "  b: {<<: &t {type: int}, was: a}\n  c: *t",
		"  c: &t {type: int}\n  ‸a: *t":                      "  c: &t {type: int}\n  b: {<<: *t, was: a}",
		"  c: &t {type: int}\n  ‸a:\n    <<: *t":             "  c: &t {type: int}\n  b:\n    was: a\n    <<: *t",
		"  ‸a: &t\n    type: int\n\n    default: 1\n  c: *t": "  b:\n    was: a\n    <<: &t\n      type: int\n\n      default: 1\n  c: *t",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			whole := func(state string) string {
				return strings.ReplaceAll("version: 1\nstate:\n"+state+"\n"+ending, "\n", lineEnd)
			}
			p := newProject(t, files{"f.yaml": whole(before)})
			if changed, err := p.rename(p.at(), "b"); err != nil || changed["f.yaml"] != whole(want) {
				t.Errorf("%q: %v\n%s", before, err, changed["f.yaml"])
			}
		}
	}
}

func TestRenameFindsEachUse(t *testing.T) {
	// Each {{}} is the name. What stands between two pairs of braces is added.
	for _, c := range []struct {
		from, to string
		files
	}{
		{"front", "desk", files{
			"f.yaml": `version: 1
state: {messages: {type: messages, keep_last: 9}, name: string}
nodes:
  ‸{{}}: {type: agent{{, was: front}}, system: front desk, on_error: back}
  back: {type: agent, handoffs: ["{{}}"], tool_choice: transfer_to_{{}}, when: 'any(run.errors, .node in ["{{}}"])'}
edges:
  - {from: START, to: {{}}, when: 'state.name == "front" || last(state.messages).author == "{{}}"'}
  - {from: START, to: back, when: "let v = run.visits; v.{{}} + v['{{}}'] > 0"}
  - {from: START, to: END}
`,
			"f.test.yaml": `tests:
  - name: front
    turns:
      - mock: {back: {tool_calls: [{name: transfer_to_{{}}}]}, {{}}: front}
        pause_before: {{}}
        expect:
          assert: ['"{{}}" in path && prompts.{{}} != "front"', 'map(requests, .node) == ["{{}}"]']
`,
			"f.recording.yaml": "recordings: {front: [{turn: 1, node: {{}}, request: hi, response: hi}]}\n",
		}},
		{"summary", "gist", files{"f.yaml": `version: 1
state:
  messages: messages
  ‸{{}}: {type: string{{, was: summary}}}
nodes:
  shorten:
    type: summarize{{
    into: gist}}
  say: {type: reply, text: "😀 \u4f60 ${state.{{}}}"}
edges: [{from: START, to: shorten}, {from: shorten, to: say}]
`}},
		{"n", "total", files{ // the library's tool ties two flows together
			"lib.yaml":    "version: 1\ntools: {count: {expr: state.{{}}}}\n",
			"a.yaml":      "version: 1\nuse: lib.yaml\nstate: {‸{{}}: {type: int{{, was: n}}}}\nnodes: {c: {type: call, tool: count, into: {{}}}}\nedges: [{from: START, to: c}]\n",
			"b.yaml":      "version: 1\nuse: lib.yaml\nstate: {{{}}: {type: int{{, was: n}}}}\nnodes: {c: {type: call, tool: count}}\nedges: [{from: START, to: c}]\n",
			"a.eval.yaml": "cases: [{input: {{{}}: 1}}]\nscores: {s: state.{{}} > 0}\n",
			"b.eval.yaml": "cases: [{turns: [hi, {set: {{{}}: 2}}]}]\nscores: {s: state.{{}} > 0}\n",
			"c.yaml":      "version: 1\nuse: lib.yaml\nstate: {n: int}\n" + ending,
		}},
		{"city", "town", files{ // a flow as a tool takes its fields as arguments
			"sub.yaml": "version: 1\nstate: {‸{{}}: {type: string{{, was: city}}, required: true}}\n" + ending,
			"f.yaml": `version: 1
state: {messages: {type: messages, keep_last: 9}}
tools: {look: {flow: sub.yaml, approve: {when: args.{{}} != ""}, result: {{}}}}
nodes:
  a: {type: call, tool: look, args: {{{}}: York}}
  b: {type: agent, tools: [look]}
edges: [{from: START, to: a}, {from: a, to: b}]
`,
			"f.test.yaml": "tests: [{name: t, turns: [{mock: {b: {tool_calls: [{name: look, args: {{{}}: York}}]}}}]}]\n",
		}},
		{"files", "disk", files{
			"f.yaml": `version: 1
state: {messages: {type: messages, keep_last: 9}}
tools: {‸{{}}: {mcp: {command: [serve]}, only: [files_read, list]}}
nodes: {a: {type: agent, tools: [files_read, {{}}/list]}}
edges: [{from: START, to: a}]
`,
			"f.eval.yaml": "cases: [{message: hi}]\nlive: [{{}}]\nmock: {'tool:{{}}/list': x}\nscores: {s: reply != ''}\n",
		}},
	} {
		t.Run(c.from, func(t *testing.T) {
			before, after, added := files{}, files{}, regexp.MustCompile(`\{\{([,\n][^{}]+)\}\}`)
			for name, text := range c.files {
				before[name] = added.ReplaceAllString(strings.ReplaceAll(text, "{{}}", c.from), "")
				after[name] = added.ReplaceAllString(strings.NewReplacer("{{}}", c.to, here, "").Replace(text), "$1")
			}
			p := newProject(t, before)
			_, err := p.rename(p.at(), c.to)
			p.must(err)
			for name, want := range after {
				if got := p.Text(p.path(name)).content; got != want {
					t.Errorf("%s is\n%s", name, got)
				}
			}
		})
	}
}

func TestRenameRefusesWhatWouldBreakAFlow(t *testing.T) {
	for _, c := range [][4]string{
		{"state", "x‸: int", "count", "there is a field count already"},
		{"top", "max_steps: ${vars.li‸mit}", "shop", "already, at lib.yaml:2:8"},
		{"state", "x‸: int", "a b", "cannot be a name"},
		{"state", "x‸: int", "true", "cannot be a name"},
		{"state", "x‸: int", "", "cannot be a name"},
		{"state", "x‸: int\ny: {type: int, was: z}", "z", "`was` names a field that is gone"},
		{"state", "x‸: int\ny: nt", "z", "mend it first: flow.yaml:16:6"},
		{"state", "x‸: &t {type: int, was: w}\ny: *t", "z", "shared through an anchor"},
		{"edges", "- {from: sub, to: b‸ack}", "END", "word of the language"},
		{"nodes", "x: {type: call, tool: refund, args: {amount: 1}, into: [co‸unt]}", "z", "a tool's result"},
		{"top", "na‸me: x", "z", "there is no field"},
	} {
		p := shopWith(t, c[0], c[1])
		if changed, err := p.rename(p.at(), c[2]); err == nil || !strings.Contains(err.Error(), c[3]) || len(changed) > 0 {
			t.Errorf("%q to %q: %v", c[1], c[2], err)
		}
	}
	p := newProject(t, files{"f.yaml": "version: 1\nstate: {‸messages: messages, notes: messages}\n" + ending})
	if _, err := p.rename(p.at(), "chat"); err == nil || !strings.Contains(err.Error(), "conversation") {
		t.Errorf("the flow would lose its conversation: %v", err)
	}
}

func TestRenameSaysWhereProseNamesATool(t *testing.T) {
	p := newProject(t, shop, files{"prompts/system.md": "Use refund, for refunds. ${state.docs}\n", "flow.yaml": strings.Replace(shop["flow.yaml"], "[refund]", "[‸refund]", 1)})
	if _, left, err := p.Rename(p.at(), "repay"); err != nil || p.places(left) != "prompts/system.md:1:5" {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestRenameSearchesTheCurrentFolderIfTheEditorNamesNone(t *testing.T) {
	p := newProject(t, files{"l/lib.yaml": "version: 1\nvars: {‸v: 1}\n", "a/f.yaml": "version: 1\nuse: ../l/lib.yaml\nmax_steps: ${vars.v}\n" + ending})
	p.SetFolders(nil)
	t.Chdir(p.folder)
	if changed, err := p.rename(p.at(), "w"); err != nil || !strings.Contains(changed["a/f.yaml"], "vars.w") {
		t.Errorf("got %v, %v", changed, err)
	}
}

func TestRenameAcrossLinks(t *testing.T) {
	uses := func(library string) string {
		return "version: 1\nuse: " + library + "\nmax_steps: ${vars.v}\n" + ending
	}
	p := newProject(t, files{"l/lib.yaml": "version: 1\nvars: {‸v: 1}\n", "a.yaml": uses("l/lib.yaml"), "b.yaml": uses("link/lib.yaml")})
	outside := filepath.Join(t.TempDir(), "project")
	p.must(errors.Join(os.Symlink("l", p.path("link")), os.Symlink(p.folder, outside)))
	if _, err := p.rename(p.at(), "w"); err == nil || !strings.Contains(err.Error(), "through a link") {
		t.Errorf("b.yaml would be left broken: %v", err)
	}
	if got := p.Within(filepath.Join(outside, "l", "lib.yaml")); got != p.marked {
		t.Errorf("got %s", got)
	}
}

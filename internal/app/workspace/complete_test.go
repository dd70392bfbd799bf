package workspace

import (
	"cmp"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/graphrun/graphrun/flows"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/inspect"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/lists"
)

func TestCompletion(t *testing.T) {
	// A label after - must not be offered, and a lone - says that no other is.
	for _, c := range [][3]string{
		{"top", "‸", "name max_steps -state"},
		{"top", "budget: {‸", "calls tokens cost -"},
		{"top", "intercept:\n  - {when: input == '/x', to: ‸", "find END"},
		{"state", "x: ‸", "string list<string> Customer"},
		{"state", "x: list<‸", "int Customer -list<string>"},
		{"state", "x:\n  ty‸", "type reducer was"},
		{"state", "x: {type: int, reducer: ‸}", "add replace"},
		{"state", "x: {type: int, reducer: {expr: o‸", "old new vars -state"},
		{"state", "x: {type: string, enum: [a, b], default: ‸}", "a b -"},
		{"nodes", "x:\n  ‸", "type"},
		{"nodes", "x:\n  type: ‸", "llm agent reply"},
		{"nodes", "x:\n  type: llm\n  sys‸", "system into for_each -type -text -handoffs"},
		{"nodes", "x:\n  ‸\n  type: reply", "text -system"},
		{"nodes", "x: {type: reply, ‸", "text"},
		{"nodes", "x: {te‸, type: reply}", "text"},
		{"nodes", "x:\n  type: reply\n  te‸xt: Hi", "text"},
		{"nodes", "x:\n  type: reply\n  tex\n  retry:\n    ‸", "attempts backoff -"},
		{"nodes", "x: {type: retrieve, from: faq, into: ‸", "docs -"},
		{"nodes", "x: {type: retrieve, from: ‸}", "faq memory -"},
		{"nodes", "x: {type: classify, into: ‸}", "topic -"},
		{"nodes", "x: {type: llm, into: [topic, ‸", "count 客户 -topic -scan"},
		{"nodes", "x:\n  type: llm\n  into:\n    - ‸", "count"},
		{"nodes", "x: {type: llm, model: ‸", "fast -"},
		{"nodes", "x: {type: llm, on_error: ‸", "continue find"},
		{"nodes", "x: {type: llm, system: {‸", "file -"},
		{"nodes", "x: {type: llm, system: {file: ‸", "prompts/ docs/"},
		{"nodes", "x: {type: llm, system: {file: prompts/s‸}}", "system.md -"},
		{"nodes", "x: {type: flow, file: ‸", "child.yaml shared/ -flow.yaml -flow.test.yaml"},
		{"nodes", "x: {type: flow, file: child.yaml, with: {‸", "subject total -"},
		{"nodes", "x: {type: flow, file: child.yaml, into: {count: ‸", "subject total -"},
		{"nodes", "x: {type: flow, file: child.yaml, quiet: ‸", "true false -"},
		{"nodes", "x: {type: call, tool: ‸", "refund notes -"},
		{"nodes", "x:\n  type: call\n  tool: refund\n  args:\n    ‸", "amount -"},
		{"nodes", "x: {type: agent, handoffs: [‸]}", "front back -"},
		{"nodes", "x:\n  type: set\n  update:\n    ‸", "topic count"},
		{"nodes", "x: {type: set, update: {topic: ‸}}", "billing needs_review -"},
		{"nodes", "x: {type: set, update: {客户: {‸", "name tier -"},
		{"nodes", `x: {type: set, update: {topic: '${"‸`, "billing"},
		{"nodes", "x: {type: set, update: {count: ${state.‸}}}", "count"},
		{"nodes", "x:\n  type: reply\n  text: Hello ${‸", "state vars input run len filter -item -env"},
		{"nodes", "x:\n  type: reply\n  text: \"你好 😀 ${state.客户.‸", "name tier -"},
		{"nodes", "x:\n  type: reply\n  text: ${state.count > 1 ? \"a\" : state.‸", "topic"},
		{"nodes", "x:\n  type: reply\n  text: |\n    a: \"${vars.shop}\n    - ${vars.‸} b", "limit shop -"},
		{"nodes", "x:\n  type: reply\n  text: |\n    ${state.topic} and st‸", "-"},
		{"nodes", "x:\n  type: reply\n  text: $${state.‸", "-"},
		{"nodes", "x:\n  type: reply\n  for_each: state.docs\n  text: ${item.‸}", "title score"},
		{"nodes", "x:\n  type: reply\n  text: ${now().‸", "Format Year -title"},
		{"nodes", "x: {type: reply} # into: ‸", "-"},
		{"nodes", "x:\n  type:‸", "-"},
		{"nodes", "x: {type: classify, into: topic, examples: {billing: [pay]}, else: ‸", "needs_review"},
		{"agent", `when: input != "" && "‸" in [state.topic]`, "billing"},
		{"agent", `context: ${"‸" == state.topic} }`, "billing"},
		{"agent", "tool_choice: ‸", "auto refund transfer_to_back"},
		{"edges", "- ‸", "from to when -"},
		{"edges", "- from: ‸", "START find -END"},
		{"edges", "- {from: find, to: [sort, s‸", "sub END -sort -START"},
		{"edges", "- from: find\n  to:\n    - ‸", "sub"},
		{"edges", "- from: find\n  when: ‸", "state not"},
		{"edges", "- from: find\n  when: len(state.‸", "docs odd-name"},
		{"edges", "- from: find\n  when: filter(state.‸", "docs"},
		{"edges", "- from: find\n  when: any(state.docs, #.‸", "score"},
		{"edges", "- {from: find, when: any(state.docs, .sc‸", "score"},
		{"edges", "- from: find\n  when: >-\n    state.count > 1 &&\n    last(state.messages).‸", "role content"},
		{"edges", "- from: find\n  when: let n = state.count; ‸", "n"},
		{"edges", "- from: find\n  when: run.visits.‸", "find sort"},
		{"edges", "- from: find\n  when: state.topic == \"‸", "billing needs_review -"},
		{"edges", "- from: find\n  when: state.topic in ['billing', ‸", "needs_review state"},
		{"edges", "- from: find\n  when: input == \"a\"‸", "-"},
		{"edges", "- from: find\n  when: input con‸", "contains and -state"},
		{"edges", "- from: find\n  when: last(state.messages).author == '‸'", "front"},
		{"prompt", "# 标题 ${state.‸", "topic"},
		{"prompt", "Just te‸xt", "-"},
		{"tool", "approve: {when: args.‸", "amount -"},
		{"tool", "update: {count: '${state.‸}'}", "count"},
		{"tool", "ti‸", "timeout"},
		{"library", "kn‸", "knowledge -nodes"},
		{"library", "models: {a: ‸", "openai/ ollama/"},
		{"turn", "‸", "set answers -message"},
		{"turn", "set: {topic: ‸", "billing"},
		{"turn", "vars:\n  ‸", "limit shop -"},
		{"turn", "attach: docs/‸", "faq.md -"},
		{"turn", "pause_before: [‸", "find"},
		{"turn", "  ‸", "front tool:refund -sort"},
		{"turn", "  front: {tool_calls: [{name: ‸", "refund transfer_to_back notes_put"},
		{"turn", "  back: {‸", "tool_calls error -"},
		{"evaluation", "mock: {sort: {‸", "topic 客户 tool_calls error -"},
		{"expect", "status: ‸", "done waiting"},
		{"expect", "assert:\n  - prompts.‸", "front sub/guess"},
		{"expect", "assert: calls[0].name == \"‸", "refund"},
		{"scores", "x: case.‸", "text label -"},
		{"scores", "x: {judge: Polite., model: ‸", "fast -"},
		{"evaluation", "min: {‸", "right -"},
		{"evaluation", "live: [‸", "refund"},
		{"evaluation", "mock:\n  ‸", "sort"},
		{"other", "‸", "-"},
	} {
		p := shopWith(t, c[0], c[1])
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text := p.Text(p.marked).content
			p.edit(p.relative(p.marked), strings.ReplaceAll(text[:p.offset]+here+text[p.offset:], "\n", lineEnd))
			labels := lists.Map(p.Complete(p.marked, p.offset), func(c inspect.Choice) string { return strings.ReplaceAll(c.Label, " ", "_") })
			wanted := strings.Fields(c[2])
			for _, word := range wanted {
				label, isBanned := strings.CutPrefix(word, "-")
				if word == "-" && len(labels) != len(wanted)-1 || word != "-" && slices.Contains(labels, label) == isBanned {
					t.Errorf("%q: want %s, got %v", c[1], word, labels)
				}
			}
		}
	}
}

func TestWhatAChoiceWrites(t *testing.T) {
	for _, c := range [][4]string{
		{"agent", "max_r‸", "max_rounds", "max_rounds: "},
		{"agent", "max_r‸: 3", "max_rounds", "max_rounds: 3"},
		{"agent", "when: state.odd‸", "odd-name", `when: state["odd-name"]`},
		{"agent", "when: state.topic == ne‸", "needs review", `when: state.topic == "needs review"`},
		{"agent", `when: "state.topic == ‸"`, "billing", `when: "state.topic == 'billing'"`},
		{"agent", `when: state.topic == "needs r‸"`, "needs review", `when: state.topic == "needs review"`},
		{"agent", "context: {file: prompts/s‸}", "system.md", "context: {file: prompts/system.md}"},
		{"top", "intercept:\n  wh‸", "when", "intercept:\n  - when: "},
		{"state", "x: list<Cu‸>", "Customer", "x: list<Customer>"},
		{"turn", "  tool:re‸", "tool:refund", "  tool:refund: "},
	} {
		p := shopWith(t, c[0], c[1])
		choices := p.Complete(p.marked, p.offset)
		i := slices.IndexFunc(choices, func(choice inspect.Choice) bool { return choice.Label == c[2] })
		if i < 0 {
			t.Errorf("%q: no %s", c[1], c[2])
		} else if got := strings.Replace(c[1], choices[i].Typed+here, cmp.Or(choices[i].Text, c[2]), 1); got != c[3] {
			t.Errorf("%q becomes %q", c[1], got)
		}
	}
}

func TestANewFlowIsCompletedFromItsVersionOn(t *testing.T) {
	for text, want := range map[string]string{"version: 1\n‸": "nodes", "version: 1\nvars: {a: 1}\nst‸": "state", "version: 1\nstate:\n  a: ‸": "int"} {
		p := newProject(t, files{"new.yaml": text})
		if !slices.ContainsFunc(p.Complete(p.marked, p.offset), func(c inspect.Choice) bool { return c.Label == want }) {
			t.Errorf("%q: no %s", text, want)
		}
	}
}

func shipped(t testing.TB) files {
	all := files{}
	if err := fs.WalkDir(flows.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := fs.ReadFile(flows.Files, name)
			all[name] = string(data)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestShippedFilesCanBeCutAnywhere(t *testing.T) {
	t.Parallel()
	const cuts = 45
	all, answered, asked := shipped(t), 0, 0
	p, random := newProject(t, all), rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if text := all[name]; path.Ext(name) == ".yaml" || path.Dir(name) == "prompts" {
			for i := range cuts {
				at := random.IntN(len(text))
				for !utf8.RuneStart(text[at]) {
					at--
				}
				// The rest of the file is gone, or the rest of the line, or nothing.
				rest := []string{"", text[at+strings.IndexByte(text[at:], '\n'):], text[at:]}[i%3]
				p.edit(name, text[:at]+here+rest)
				choices := p.Complete(p.marked, p.offset)
				for _, c := range choices {
					if strings.Contains(c.Label+c.Text+c.Detail+c.Doc, syntax.Cursor) || c.Label == "" {
						t.Fatalf("%s at %d: %+v", name, at, c)
					}
				}
				answered, asked = answered+min(len(choices), 1), asked+1
				p.Hover(p.at())
				p.Definitions(p.at())
				for _, h := range p.Outline(p.marked) {
					if diag.Compare(h.Pos, h.End) > 0 {
						t.Fatalf("%s at %d: %+v", name, at, h)
					}
				}
			}
			p.Close(p.marked)
		}
	}
	if answered < asked/4 {
		t.Errorf("only %d of %d places had a choice", answered, asked)
	}
}

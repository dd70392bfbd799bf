package workspace

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
)

func TestFixes(t *testing.T) {
	const certain, offered, none = "certain", "offered", "none"
	for _, c := range [][4]string{
		{"agent", "max_ronds: 3", certain, "max_rounds: 3"},
		{"agent", "model: Fast", certain, "model: fast"},
		{"agent", "into: state.messages", certain, "into: messages"},
		{"agent", "when: '\"😀\" != input + state.topc'", certain, "when: '\"😀\" != input + state.topic'"},
		{"agent", `when: state.topic == "biling"`, certain, `when: state.topic == "billing"`},
		{"agent", "when: state.count = 1", certain, "when: state.count == 1"},
		{"agent", "when: ${ state.count > 1 }", certain, "when: state.count > 1"},
		{"agent", "when: len（input) > 1", certain, "when: len(input) > 1"},
		{"agent", "when: !has_tool_calls(state.messages)", certain, "when: '!has_tool_calls(state.messages)'"},
		{"agent", `when: "a" == input # why`, certain, `when: '"a" == input' # why`},
		{"agent", "when: any(state.docs, #.score > 0)", certain, "when: 'any(state.docs, #.score > 0)'"},
		{"agent", "context: Note: it's ${input}", certain, `context: "Note: it's ${input}"`},
		{"agent", "context: note: this", offered, "context: 'note: this'"},
		{"agent", "context: Note: this\n  goes on", none, ""},
		{"agent", "context: |\n  你好\n  ${state.cunt}", certain, "context: |\n      你好\n      ${state.count}"},
		{"agent", "context: '{{ state.topic }}'", offered, "context: '${state.topic}'"},
		{"agent", "context：hi", certain, "context: hi"},
		{"agent", "if: true", offered, "when: true"},
		{"agent", "tols: [notes]", none, ""},
		{"agent", "when: count > 1", offered, "when: state.count > 1"},
		{"agent", "when: state.客人.name == ''", offered, "when: state.客户.name == ''"},
		{"agent", "when: run.visits.sorx > 0", offered, "when: run.visits.sort > 0"},
		{"state", "x: list<strng>", certain, "x: list<string>"},
		{"state", "x: {type: str, description: ${max(1, 2)} at most, default: 1}", certain, `x: {type: string, description: '${max(1, 2)} at most', default: "1"}`},
		{"edges", "- {from: sub, to: End}", certain, "- {from: sub, to: END}"},
		{"edges", "-from: sub\n  to: END", certain, "- from: sub"},
		{"prompt", "😀 ${vars.limt}", certain, "😀 ${vars.limit}"},
		{"expect", "state: {conut: 2}", certain, "state: {count: 2}"},
	} {
		p := shopWith(t, c[0], c[1]+here)
		t.Run(c[1], func(t *testing.T) {
			fixed, err := Fix(p.found())
			p.must(err)
			if got := string(fixed.Contents[p.marked]); c[2] == certain && (!strings.Contains(got, c[3]+"\n") || fixed.Left.HasErrors()) || c[2] == offered && got != "" {
				t.Errorf("--fix gives\n%s\n%v", got, fixed.Left)
			}
			var results []string
			for _, d := range p.Findings() {
				if edit, ok := p.Text(d.File).FixOf(d); ok {
					results = append(results, p.Text(d.File).edited([]diag.Edit{edit}).content)
				}
			}
			if c[2] == none && results != nil || c[2] == offered && !strings.Contains(strings.Join(results, ""), c[3]+"\n") {
				t.Errorf("the fixes give %q", results)
			}
		})
	}
}

func TestFixKeepsTheEncodingAndTheLineEnds(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, saved := range []func(string) string{utf16, func(text string) string { return byteOrderMark + text }} {
		flow := "version: 1 # 😀\r\n" + strings.ReplaceAll(ending, "\n", "\r\n")
		p := newProject(t, files{"f.yaml": saved(strings.NewReplacer("version", "verson", "reply", "repply").Replace(flow))})
		fixed, err := Fix(discover.Files{Flows: []string{p.path("f.yaml")}})
		if got := string(fixed.Contents[p.path("f.yaml")]); err != nil || got != saved(flow) || len(fixed.Mended) != 2 {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestFixLeavesANameThatIsRightForAnotherFlow(t *testing.T) {
	flow := func(field string) string {
		return "version: 1\nstate: {" + field + ": string}\n" + strings.Replace(ending, "hi", "{file: p.md}", 1)
	}
	p := newProject(t, files{"a.yaml": flow("name"), "b.yaml": flow("names"), "p.md": "${state.name}"})
	if fixed, err := Fix(p.found()); err != nil || len(fixed.Contents) > 0 || !fixed.Left.HasErrors() {
		t.Errorf("got %+v, %v", fixed, err)
	}
}

package syntax

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/graphrun/graphrun/internal/lang/diag"
)

func parsed(t testing.TB, text string) *File {
	t.Helper()
	file, found := Parse("f.yaml", []byte(text))
	if len(found) > 0 {
		t.Fatalf("%q:\n%v", text, found)
	}
	return file
}

func TestScalarsKeepTheirMeaning(t *testing.T) {
	for text, want := range map[string]any{
		"": nil, "~": nil, "true": true, "False": false, "no": "no", "on": "on", "2024-10-01": "2024-10-01", "12:30": "12:30",
		"010": "010", "0": 0, "-7": -7, "+7": 7, "0x1e": 30, "0o17": 15, "4_000": 4000, "2024_10": "2024_10", "1.2.3": "1.2.3",
		"9223372036854775807": math.MaxInt64, "1.9": 1.9, "1e3": 1000.0, ".5": 0.5, ".inf": ".inf",
		`"1"`: "1", "!!str 1": "1", "!!int 1": 1, "&a 1": 1, "<<": "<<",
		`"a\/b \ud83d\ude00 \\/"`: `a/b 😀 \/`, `'a\/b \ud83d\ude00'`: `a\/b \ud83d\ude00`, "a\u2028b\u0085c": "a\u2028b\u0085c",
	} {
		if got := parsed(t, "v: "+text).Root.Get("v").Value(); got != want {
			t.Errorf("%s is %#v, want %#v", text, got, want)
		}
	}
}

// Each of these looks like a fault, and is none.
var innocent = []string{
	"a: b # a comment\nc: 1 #2\nd: f(x) # (see g)\ne: it's fine # isn't it\nf: sorry :( # sad\ng: llm #note\n",
	"a: # why\n  b: 1\nc: #note\n  - d\ne: # nothing\n",
	"when: 'any(docs, #.ok)'\nb: any(docs,#.ok)\nc: a != b && !c\nd: issue#1\n",
	"text: 他说：“你好”。\nb: “满意”或“不满意”\nc: “好”是他的回答\nd: '“你好”'\ne: it’s ‘so’\n",
	"text: |\n  注意：请带伞\n  type：llm\n  \u3000\u3000段落\n  \tcode\n  ! a # b\nb: 1\n",
	"l:\n  - 注意：请带伞\n  - 时间：上午九点\n  - http://a.b/c\n  - 12:30\ntext:\n  提示：第一行\n  说明：第二行\n",
	"text: \"第一：\n第二：好\"\nb: [\n 甲：乙,\n]\n",
	"text:\n  \u3000\u3000段落开头\nb: 10\u00a0kg\n",
	"# 注释：中文\n---\na: 1\n...\n---\n# nothing more\n",
	"%YAML 1.2\n---\na: 1\n---\n",
	"command:\n  - ls\n  - -la\n  - --colour:auto\n",
	"a:\n- b\n-   c: 1\n    d:\t2\n? e\n: f\n",
	"a: {b: , c: [], 'd': {}, e: \"x, y\"}\nl: [a b, 'c，d']\n",
	"a: &m\n  k: &k v\nb: *m\n*k : 1\nc: !!map\n  d: 1\n",
}

func TestLookAlikesOfFaultsAreReadAsYAMLReadsThem(t *testing.T) {
	for _, text := range innocent {
		var want any
		if err := yaml.Unmarshal([]byte(strings.Replace(text, "1.2", "1.1", 1)), &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, parsed(t, text).Root.Value()); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
		// Nor may they be blamed when something else is wrong.
		if _, found := Parse("f.yaml", []byte(text+"z: @\n")); len(found) > 2 || found[len(found)-1].Source != "z: @" {
			t.Errorf("%q with a fault after it:\n%v", text, found)
		}
	}
}

func TestOrdinaryFilesGiveTheSameTree(t *testing.T) {
	want := map[string]any{"a": map[string]any{"b": 1, "c": "x\n\ny\n"}, "d": []any{"/😀"}}
	for _, text := range []string{
		"\uFEFFa:\r\n  b: 1\r\n  c: |\r\n    x\r\n\r\n    y\r\nd: [/😀]",
		"\t\na:\n\t# why\n  b: 1\n\t\n  c: |\n    x\n\t\n    y\n\t\n\u3000\nd: [/😀]\t\n\t",
		"\t{\n\t\"a\":{\"b\":1,\n\t\t\"c\":\t\"x\\n\\ny\\n\"},\n\t\"d\": [\"\\/\\ud83d\\ude00\"]\n}\n",
		"a:\n  b: 1\n  <<: [{b: 3, c: \"x\\n\\ny\\n\"}, {c: z}]\nd: [/😀]\n<<: {d: 1}\n",
	} {
		if diff := cmp.Diff(want, parsed(t, text).Root.Value()); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
	if root := parsed(t, "# nothing\n").Root; root.Kind != Null || root.Pos.Line != 1 {
		t.Errorf("an empty file is %+v", root)
	}
}

func TestNodesKnowTheirPlace(t *testing.T) {
	root := parsed(t, "x: &base\n  类型: &t \"回复\" # c\nn:\n  <<: *base\n  l: [甲\u2028, 12]\n  e:\n").Root
	n := root.Get("n")
	for want, node := range map[string]*Node{
		"2:3+2": n.Key("类型"), "2:10+4": n.Get("类型"), "5:6+1": n.Get("l"), "5:11+2": n.Get("l").Items[1], "6:5+1": n.Get("e"), "1:1+1": root,
	} {
		if got := brief(node.Pos); got != want {
			t.Errorf("%q is at %s, want %s", node.Text, got, want)
		}
	}
	if none := root.Get("none").Get("deeper"); none.Value() != nil || none.IsScalar() || none.Key("k") != nil || none.Span(0, 1) != (diag.Pos{}) {
		t.Error("a nil node must be empty")
	}
}

func brief(pos diag.Pos) string { return fmt.Sprintf("%d:%d+%d", pos.Line, pos.Column, pos.Length) }

func TestSpanFindsTextInEveryStyle(t *testing.T) {
	for _, source := range []string{
		"v: 你好 §doc x", "v: &a !!str 你好 §doc", "v: one\n   two\n\n   三 §doc\n", "v:\n  §doc",
		"v: | # it\n  你好\n\n    x §doc\n", "v: |2-\n     a\n  # §doc\n", "v: >\n\n  a\n  b\n\n   c\n  d §doc\n", "v: |+\n  §doc\n\n", "v: |\n  a\n\u3000\n  §doc\n",
		"v: 'it''s\n  ''§doc'", `v: "\t\"\\ \u4f60\x41\ \N\U0001F600\ud83d\ude00\/\0123 §doc"`, "v: \"a\\\n   \\ b \n\n  \\tc\\n§doc\"", "{v: 目 §doc}",
	} {
		text, want := unmark(source)
		n := parsed(t, text).Root.Get("v")
		if got := n.Span(strings.Index(n.Text, "doc"), len("doc")); got.String() != want || got.Length != 3 {
			t.Errorf("%q: got %s, want %s+3", text, brief(got), want)
		}
	}
	n := parsed(t, "v: |\n  目的地\n  b\n").Root.Get("v")
	for want, got := range map[string]diag.Pos{"2:4+2": n.Span(3, 99), "3:4+1": n.Span(99, 1), "2:3+1": n.Span(-1, 0)} {
		if brief(got) != want {
			t.Errorf("got %s, want %s", brief(got), want)
		}
	}
}

func TestACommentSilencesWarningsOnItsLine(t *testing.T) {
	file := parsed(t, `a: 1 # graphrun:ignore other, x
b: 2
# graphrun:ignore x
# because
c: |
  text
  more
d: | #graphrun:ignore x
  text
e: |
  # graphrun:ignore x
  text
f: 1 # graphrun:ignore xy
`)
	var list diag.List
	for line := 13; line > 0; line-- {
		list.Warnf(diag.Pos{File: "f.yaml", Line: line}, "x", "")
	}
	list.Errorf(diag.Pos{File: "f.yaml", Line: 1}, "x", "")
	list.Warnf(diag.Pos{File: "g.yaml", Line: 1}, "x", "")
	var got []int
	finished := file.Finish(list)
	for _, d := range finished {
		got = append(got, d.Line)
	}
	if diff := cmp.Diff([]int{1, 2, 3, 4, 10, 11, 12, 13, 1}, got); diff != "" || finished[1].Source != "b: 2" || finished[8].Source != "" {
		t.Errorf("%s\n%v", diff, finished)
	}
}

func TestMapHintNamesTheColonThatMadeText(t *testing.T) {
	root := parsed(t, "a:\n  城市：北京\nb:\n  type:llm\nc: some text\n").Root
	for key, want := range map[string]string{"a": "full-width", "b": "space", "c": ""} {
		if got := root.Get(key).MapHint().Text; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}

func aliasChain(first, each string, levels int) string {
	text := "a0: &a0 " + first + "\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("a%d: &a%d %s\n", i, i, strings.ReplaceAll(each, "*", fmt.Sprint("*a", i-1)))
	}
	return text
}

func TestLimitsRefuseTheFile(t *testing.T) {
	for name, text := range map[string]string{
		"size":         strings.Repeat("a", MaxFileSize+1),
		"values":       "[" + strings.Repeat("a,", maxValues) + "]",
		"aliases":      aliasChain("x", "[*,*,*,*,*,*,*,*,*]", 30),
		"merges":       aliasChain("{k: v}", "{<<: [*,*,*,*,*,*,*,*,*]}", 30),
		"aliased text": aliasChain(strings.Repeat("x", 10_000), "[*,*,*,*,*,*,*,*,*]", 5),
		"alias depth":  aliasChain("x", "[*]", maxDepth),
		"depth":        strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
		"great depth":  strings.Repeat("[", 20_000),
		"duplicates":   strings.Repeat("a: 1\n", 500),
		"broken":       strings.Repeat("a: \"\\d\"\n", 500),
	} {
		file, found := Parse("f.yaml", []byte(text))
		if file.Root != nil || len(found) == 0 || len(found) > maxFindings+1 || found[len(found)-1].Code != codeLimit {
			t.Errorf("%s: got %d findings: %.300v", name, len(found), found)
		}
	}
}

func flowOf(nodes int) []byte {
	var text strings.Builder
	text.WriteString("version: 1\nnodes:\n")
	for i := range nodes {
		fmt.Fprintf(&text, "  n%d:\n    type: llm\n    when: len(state.docs) > 0 # why\n    system: |\n      注意：${state.docs}\n", i)
	}
	text.WriteString("edges:\n")
	for i := range nodes {
		fmt.Fprintf(&text, "  - from: n%d\n    to: [n%d]\n", i, i+1)
	}
	return []byte(text.String())
}

func TestALargeFlowIsWithinTheLimits(t *testing.T) {
	nodes := parsed(t, string(flowOf(5000))).Root.Get("nodes")
	if got := nodes.Get("n4999").Get("type"); len(nodes.Pairs) != 5000 || got.Pos.Line != 24999 || nodes.Get("n5000") != nil {
		t.Errorf("%d nodes, the last at %v", len(nodes.Pairs), got)
	}
}

func BenchmarkParse(b *testing.B) {
	oneLine, err := json.Marshal(parsed(b, string(flowOf(5000))).Root.Value())
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name string
		data []byte
	}{
		{"10 nodes", flowOf(10)}, {"500 nodes", flowOf(500)}, {"5000 nodes", flowOf(5000)}, {"5000 nodes as JSON", oneLine},
		{"5000 nodes and a trap", append(flowOf(5000), "a: [${b}]"...)}, {"5000 nodes misaligned", append(flowOf(5000), " a: b"...)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = Parse("f.yaml", c.data)
			}
		})
	}
}

package dsl_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/classify"
)

const labelEnum = "{type: string, enum: [greeting, refund, other]}"

// classifyingFlow writes a flow of one node, on line 4, and a file of examples if name is not "".
func classifyingFlow(t testing.TB, field, options, name, examples string) dsl.Source {
	files := map[string]string{}
	if name != "" {
		files[name], options = examples, "examples: "+name+", "+options
	}
	const flow = "version: 1\nstate: {intent: %s}\nnodes:\n  it: {type: classify, into: intent, %s}\nedges: [{from: START, to: it}]\n"
	return dsl.Source{Path: filepath.Join(folderOf(t, files), "flow.yaml"), Data: fmt.Appendf(nil, flow, field, options)}
}

func TestExamplesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean.csv":      "text,label\n\"Hi, you\",greeting\nMy money,refund\n",
		"semicolons.csv": "\ufefftext;label\r\nHi, you;greeting\r\nMy money;refund",
		"tabs.txt":       "text\tlabel\nHi, you\tgreeting\nMy money\trefund",
		"columns.csv":    "id, LABEL ,note,Text\n1,greeting,,\"Hi, you\"\n2,refund,new,My money,,\n",
		"title.csv":      "Our examples, May;\n;\ntext;label\n\nHi, you;greeting\n;\n  My money ; refund \n",
		"case.csv":       "text,label\nHello,greeting\n\"Hi, you\",GREETING\nRepay,refund\nMy money,Refund\nmy money!,refund",
		"joined.csv":     "text,label\n\"Hi, you\",greeting\ntext,label\nMy money,refund\n",
		"clean.jsonl":    `{"text": "Hi, you", "label": "greeting"}` + "\n\n" + ` {"id": [1], "Label": "refund ", "TEXT": "My money"}`,
		"lines.txt":      `{"text": "Hi, you", "label": "greeting"}` + "\n" + `{"text": "My money", "label": "refund"}`,
	} {
		for _, field := range []string{"string", labelEnum} {
			t.Run(name, func(t *testing.T) {
				c := start(t, classifyingFlow(t, field, "else: other", name, text), dsl.Options{})
				for message, want := range map[string]string{"hi you there": "greeting", "all my money": "refund", "text": "other"} {
					if got := c.send(message).State["intent"]; got != want {
						t.Errorf("%q is %v, want %s", message, got, want)
					}
				}
			})
		}
	}
}

func TestLabelsAreSpelledAsInTheFlow(t *testing.T) {
	for _, c := range []struct{ field, options, name, text, want string }{
		{labelEnum, "", "a.csv", "text,label\nHi,Greeting", "greeting"},
		{"{type: string, enum: [a, A]}", "", "a.csv", "text,label\nHo,A\nHi,a", "a"},
		{"string", "else: Other", "a.csv", "text,label\nHi,OTHER", "Other"},
		{"string", "", "a.jsonl", `{"text": "Hi", "label": 12}`, "12"},
		{`{type: string, enum: ["1", "2"]}`, "", "a.jsonl", `{"text": "Hi", "label": 2.0}`, "2"},
		{"string", "examples: {no: Ho, 007: [Hi, 12]}", "", "", "007"},
		{"string", "examples: {x-ray: Hi}", "", "", "x-ray"},
	} {
		if got := start(t, classifyingFlow(t, c.field, c.options, c.name, c.text), dsl.Options{}).send("Hi").State["intent"]; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestMistakesInExamples(t *testing.T) {
	var tooMany strings.Builder
	for i := range classify.MaxExamples + 2 {
		fmt.Fprintf(&tooMany, "%d,refund\n", i)
	}
	for _, c := range []struct{ field, options, name, text, at, says string }{
		{options: "examples: {refnd: Hi}", at: "flow.yaml:4 enum-value", says: `did you mean "refund"?`},
		{options: "examples: {refund: Hi}, else: othr", at: "flow.yaml:4 enum-value", says: `did you mean "other"?`},
		{options: "examples: {refund: Hi}, else: ''", at: "flow.yaml:4 invalid-value", says: "`else` is empty"},
		{options: "examples: {refund: Hi}, min_score: 0.2", at: "flow.yaml:4 unused-option", says: "without `else` or `model`"},
		{options: "examples: {refund: Hi}, embedding: embed", at: "flow.yaml:4 unknown-model", says: `no entry "embed"`},
		{options: "examples: {}", at: "flow.yaml:4 invalid-value", says: "has no examples"},
		{options: "examples: {refund: [], other: Hi}", at: "flow.yaml:4 invalid-value", says: `"refund" has no examples`},
		{options: "examples: {refund: [Hi, ' ']}", at: "flow.yaml:4 invalid-value", says: "text is empty"},
		{options: "examples: {refund: [[Hi]]}", at: "flow.yaml:4 type-mismatch", says: "an example must be"},
		{options: "examples: {refund: Hi, other: hi!}", at: "flow.yaml:4 invalid-value", says: `"other" here and "refund" on line 4`},
		{options: "examples: [Hi]", at: "flow.yaml:4 type-mismatch", says: "a mapping of labels to texts"},
		{options: "examples: {file: a.csv}", at: "flow.yaml:4 invalid-value", says: "write `examples: a.csv`"},
		{options: "examples: a.csv", at: "flow.yaml:4 unknown-file", says: "a.csv"},
		{field: "list<string>", options: "examples: {a: Hi}", at: "flow.yaml:4 type-mismatch", says: "a label is a string"},
		{name: "a.csv", at: "flow.yaml:4 invalid-value", says: "has no examples"},
		{name: "a.csv", text: "text,label\n", at: "flow.yaml:4 invalid-value", says: "has no examples"},
		{name: "a.csv", text: "Title\ntext,intent\nHi,refund", at: "a.csv:2 missing-key", says: `this row has ["text" "intent"]`},
		{name: "a.csv", text: "text,label,label\nHi,refund,other", at: "a.csv:1 invalid-value", says: "more than one column"},
		{name: "a.csv", text: "text,label\n\nHi,refnd\nHo,refnd", at: "a.csv:3 enum-value", says: `did you mean "refund"?`},
		{name: "a.csv", text: "text,label\nHi", at: "a.csv:2 invalid-value", says: "label is empty"},
		{name: "a.csv", text: "text,label\n,refund", at: "a.csv:2 invalid-value", says: "text is empty"},
		{name: "a.csv", text: "text,label\nHi, you,refund", at: "a.csv:2 invalid-value", says: "in double quotes"},
		{name: "a.csv", text: "text,label\n\"Hi,refund\nHo,other", at: "a.csv:2 invalid-value", says: "not closed"},
		{name: "a.csv", text: "text,label\nHi,refund\nHI,other", at: "a.csv:3 invalid-value", says: "on line 2"},
		{name: "a.csv", text: "text,label\n" + tooMany.String(), at: "a.csv:20002 limit", says: "limit of 20000"},
		{name: "a.jsonl", text: "\n" + `{"text": "Hi"}`, at: "a.jsonl:2 missing-key", says: `no key "label"`},
		{name: "a.jsonl", text: `{"text": "Hi", "label": null}`, at: "a.jsonl:1 invalid-value", says: "label is empty"},
		{name: "a.jsonl", text: `{"text": "Hi", "label": ["other"]}`, at: "a.jsonl:1 invalid-value", says: "one string or number"},
		{name: "a.jsonl", text: `{"text": "Hi", "text": "Ho"}`, at: "a.jsonl:1 invalid-value", says: "twice"},
		{name: "a.jsonl", text: `{"text": "Hi",`, at: "a.jsonl:1 invalid-value", says: "invalid JSON"},
		{name: "a.json", text: "[\n{},\n{}\n]", at: "a.json:1 invalid-value", says: "not JSON lines"},
	} {
		if c.field == "" {
			c.field = labelEnum
		}
		found := dsl.Check(classifyingFlow(t, c.field, c.options, c.name, c.text), dsl.Options{})
		if len(found) != 1 || fmt.Sprint(filepath.Base(found[0].File), ":", found[0].Line, " ", found[0].Code) != c.at || !strings.Contains(found[0].Message, c.says) {
			t.Errorf("%s%.60q: got %v, want %s: %s", c.options, c.text, found, c.at, c.says)
		}
	}
}

func TestAFileThatIsWrongThroughoutIsNotReportedThroughout(t *testing.T) {
	if found := dsl.Check(classifyingFlow(t, "string", "", "a.jsonl", strings.Repeat("{}\n", 500)), dsl.Options{}); len(found) != 20 {
		t.Errorf("%d findings", len(found))
	}
}

// inventedExamples returns JSON lines with ten examples a label. Each has nine words,
// and a few words are common and most are rare, as in real messages.
func inventedExamples(n int) string {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 3000)
	for i := range words {
		for range 3 + random.IntN(5) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	var out strings.Builder
	zipf := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1))
	for i := range n {
		var text []string
		for range 9 {
			text = append(text, words[zipf.Uint64()])
		}
		fmt.Fprintf(&out, "{\"text\": %q, \"label\": \"label%d\"}\n", strings.Join(text, " "), i/10)
	}
	return out.String()
}

// BenchmarkColdClassify compiles a flow, indexes its examples and labels one message.
func BenchmarkColdClassify(b *testing.B) {
	for _, n := range []int{2, 1500, classify.MaxExamples} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			examples := inventedExamples(n)
			source := classifyingFlow(b, "string", "", "a.jsonl", examples)
			input := engine.Input{Target: engine.Target{Thread: "t"}, Message: "please " + strings.Split(examples, `"`)[3]}
			for b.Loop() {
				flow, err := dsl.Compile(source, dsl.Options{NoWarnings: true})
				must(b, err)
				result, err := engine.NewRunner(flow.Graph, store.InMemory()).Start(b.Context(), input, engine.Options{})
				if must(b, err); result.State["intent"] != "label0" {
					b.Fatal(result.State)
				}
			}
		})
	}
}

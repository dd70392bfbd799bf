package flowtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/lang/diag"
	"github.com/graphrun/graphrun/internal/lang/discover"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestArchives loads and runs the test files in testdata/*.txtar. A line that
// ends in "# want: TEXT" must get a finding or failure with that text, where
// space counts as one blank. No other line may get any.
func TestArchives(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	must(t, err)
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		dir := t.TempDir()
		must(t, txtar.Write(archive, dir))
		for _, file := range archive.Files {
			if discover.IsTest(file.Name) {
				t.Run(filepath.Base(path)+"/"+file.Name, func(t *testing.T) {
					compareComplaints(t, string(file.Data), complaintsAbout(t, filepath.Join(dir, file.Name)))
				})
			}
		}
	}
}

// complaintsAbout returns what is said of each line of a test file.
func complaintsAbout(t *testing.T, path string) map[int]string {
	complaints := map[int]string{}
	complain := func(pos diag.Pos, message string) {
		complaints[pos.Line] += strings.Join(strings.Fields(message), " ") + " "
	}
	file, findings, err := Load(path)
	must(t, err)
	for _, finding := range findings {
		complain(finding.Pos, finding.Message+" ["+finding.Code+"]")
	}
	if file == nil {
		return complaints
	}
	must(t, file.Run(t.Context(), Options{Compile: dsl.Options{Getenv: func(string) string { return "" }}}, func(result Result) {
		for _, failure := range result.Failures {
			complain(failure.Pos, failure.Message)
		}
	}))
	if entries, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.recording.yaml")); entries != nil {
		t.Errorf("a plain run wrote %v", entries)
	}
	return complaints
}

func compareComplaints(t *testing.T, source string, complaints map[int]string) {
	for i, line := range strings.Split(source, "\n") {
		_, want, wanted := strings.Cut(line, "# want: ")
		if got, complained := complaints[i+1]; wanted != complained || !strings.Contains(got, want) {
			t.Errorf("line %d: %s\ngot: %s", i+1, strings.TrimSpace(line), got)
		}
	}
}

func TestAVarWithASyntaxErrorIsReportedOnce(t *testing.T) {
	dir := t.TempDir()
	must(t, txtar.Write(txtar.Parse([]byte(`-- flow.yaml --
version: 1
vars: {limit: 3}
nodes: {greet: {type: reply, text: Hello}}
edges: [{from: START, to: greet}]
-- flow.test.yaml --
tests:
  - name: one
    vars:
      limit: @3
    turns: [{message: hi}]
`)), dir))
	_, findings, err := Load(filepath.Join(dir, "flow.test.yaml"))
	must(t, err)
	if len(findings) != 1 || findings[0].Code != "needs-quotes" {
		t.Errorf("got\n%v", findings)
	}
}

func TestRecordedValuesReadBackExactly(t *testing.T) {
	awkward := []any{
		"", " ", "null", "true", "no", "007", "1e3", "2026-01-01", "a: b", "! done", "# note", "“quoted”", "键：值", "${x}", "<<", "a\x00b\x1b",
		"two\nlines", "end\n", "ends\n\n", "\nstart", " indented\nnext", "tab\n\there", "trailing \nspace", "cr\r\nlf", "a\n  b: c\n# d\n---\n",
		"\u2028\u00a0\ufeff😀", "first\n   \nlast", "line\n ", nil, true, 9007199254740993, 0.5, 1e21, 1e-9,
		[]any{}, map[string]any{}, []any{[]any{"a\nb"}}, map[string]any{"": 1, "<<": 2, "a\nb": 3, "1": nil, "x-y": "z"},
	}
	path := filepath.Join(t.TempDir(), "flow.test.yaml")
	rec, err := loadRecording(path)
	must(t, err)
	const name = "x-名: a"
	for i, v := range awkward {
		rec.byTest[name] = append(rec.byTest[name], recordedCall{turn: i + 1, node: "n", tool: "t", request: map[string]any{"v": v}, response: v})
	}
	must(t, rec.save([]*test{{name: name}}))

	read, err := loadRecording(path)
	if err != nil || len(read.byTest[name]) != len(awkward) {
		text, _ := os.ReadFile(rec.path)
		t.Fatalf("%v\n%s", err, text)
	}
	for i, e := range read.byTest[name] {
		if d := firstDifference("", asJSON([]any{awkward[i], awkward[i]}), []any{member(e.request, "v"), e.response}); d != nil {
			t.Error(d)
		}
	}
}

func TestSecretsAreHiddenByName(t *testing.T) {
	s := newSecrets([]string{"SHOP_TOKEN=tok-12345678", "HOME=/home/someone", "API_KEY=short"})
	s.watch(func(string) string { return "tok-12345678-longer" })("OTHER")
	got := s.redact(map[string]any{"tok-12345678": []any{"a tok-12345678-longer b", "/home/someone short", 1}})
	want := map[string]any{"[redacted SHOP_TOKEN]": []any{"a [redacted OTHER] b", "/home/someone short", 1}}
	if d := firstDifference("", want, got); d != nil {
		t.Error(d)
	}
}

func TestAHiddenSecretMatchesOnlyItsOwnPlace(t *testing.T) {
	hidden := []any{"key [redacted A] (ok)", "end"}
	for want, v := range map[bool][]any{true: {`key "s3cret" (ok)`, "end"}, false: {"key s3cret", "more (ok)", "end"}} {
		if matchesRedacted(hidden, v) != want {
			t.Errorf("%v should match: %v", v, want)
		}
	}
}

func TestLongTextsAreShownWhereTheyPart(t *testing.T) {
	same := strings.Repeat("同", 500)
	d := firstDifference("text", same+"old"+same, same+"new"+same)
	if !strings.Contains(d.want, "同old同") || !strings.Contains(d.got, "同new同") || len([]rune(d.got)) > 200 {
		t.Error(d)
	}
}

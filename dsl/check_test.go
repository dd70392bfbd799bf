package dsl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/lang/diag"
)

// Each file testdata/*.flows holds flows, each after a line "=== what it shows".
// A finding is expected where its line ends in
//
//	### CODE «the text under the caret» part of the message
//
// of which the last two are optional. Any other finding fails the test. To keep
// the flows short, one with no version gets one, and one with nodes and no
// edges gets edges that run them in turn, unless its title ends in "(as is)".
type sample struct {
	name, text string
	want       []expectation
}

type expectation struct {
	line                  int
	code, marked, message string
}

var (
	expectationPattern = regexp.MustCompile(`^(\S+)(?: «(.*?)»)? ?(.*)$`)
	nodeNamePattern    = regexp.MustCompile(`(?m)^  ([^\s:#]+):`)
)

func samples(t testing.TB) (all []sample) {
	files, err := filepath.Glob("testdata/*.flows")
	must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		for _, chunk := range strings.Split("\n"+string(data), "\n=== ")[1:] {
			title, text, _ := strings.Cut(chunk, "\n")
			s := parseSample(strings.TrimSuffix(filepath.Base(file), ".flows")+"/"+title, text)
			if !strings.HasSuffix(title, "(as is)") {
				s.text = completed(s.text)
			}
			all = append(all, s)
		}
	}
	return all
}

func parseSample(name, text string) sample {
	s := sample{name: name}
	for i, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		parts := strings.Split(line, " ### ")
		s.text += parts[0] + "\n"
		for _, part := range parts[1:] {
			m := expectationPattern.FindStringSubmatch(part)
			s.want = append(s.want, expectation{i + 1, m[1], m[2], m[3]})
		}
	}
	return s
}

func completed(text string) string {
	if _, nodes, ok := strings.Cut("\n"+text, "\nnodes:\n"); ok && !strings.Contains(text, "\nedges:") {
		text += "edges:\n"
		from := "START"
		for _, m := range nodeNamePattern.FindAllStringSubmatch(nodes, -1) {
			text, from = text+fmt.Sprintf("  - {from: %s, to: %s}\n", from, m[1]), m[1]
		}
	} else if !strings.Contains("\n"+text, "\nnodes:") {
		text += "nodes: {idle: {type: set}}\nedges: [{from: START, to: idle}]\n"
	}
	if !strings.Contains("\n"+text, "\nversion:") {
		text += "version: 1\n"
	}
	return text
}

func (e expectation) matches(d dsl.Diagnostic, text string) bool {
	if d.Line != e.line || d.Code != e.code || !strings.Contains(d.Message, e.message) {
		return false
	}
	line := []rune(strings.Split(text, "\n")[d.Line-1])
	return e.marked == "" || string(line[d.Column-1:min(d.Column-1+d.Length, len(line))]) == e.marked
}

func (s sample) verify(t *testing.T, found dsl.Diagnostics) {
	t.Helper()
	found = slices.Clone(found)
	for _, want := range s.want {
		if i := slices.IndexFunc(found, func(d dsl.Diagnostic) bool { return want.matches(d, s.text) }); i >= 0 {
			found = slices.Delete(found, i, i+1)
		} else {
			t.Errorf("missing: %+v", want)
		}
	}
	if len(found) > 0 {
		t.Errorf("not expected:\n%v", found)
	}
}

// neighbours are the files that the samples may name.
func neighbours(t testing.TB) string {
	return folderOf(t, map[string]string{
		"faq.md": "# Returns\nWithin 7 days.\n",
		"child.yaml": "version: 1\nstate:\n  topic: {type: string, required: true}\n  draft: string\n" +
			"nodes:\n  write: {type: set, update: {draft: 'On ${state.topic}'}}\nedges: [{from: START, to: write}]\n",
		"asks.yaml": "version: 1\nnodes:\n  q: {type: ask, question: More?}\nedges: [{from: START, to: q}]\n",
		"shop.yaml": "version: 1\ntools: {refund: {expr: '1', approve: true}}\n",
		"flow.yaml": "",
	})
}

func TestEachMistakeIsReportedOnceOnItsLine(t *testing.T) {
	all := samples(t)
	t.Chdir(neighbours(t))
	for _, s := range all {
		t.Run(s.name, func(t *testing.T) {
			found := check(s.text)
			s.verify(t, found)
			if len(found) > 0 && testing.Verbose() {
				t.Log("\n", found)
			}
			if _, err := dsl.Compile(sourceOf(s.text), dsl.Options{Getenv: noEnvironment}); (err != nil) != found.HasErrors() {
				t.Errorf("Compile disagrees with Check: %v", err)
			}
			for _, d := range found {
				if d.Severity == diag.Warning && !slices.Contains(diag.WarningCodes(), d.Code) {
					t.Errorf("no comment could silence %s", d.Code)
				}
			}
		})
	}
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	secret := "sk-" + strings.Repeat("Zq7", 8)
	for _, text := range []string{
		"models:\n  default: {model: openai/x, api_key: " + secret + ", colour: red}\n",
		"models:\n  default: {model: openai/x, api_key: Zq7Zq7Zq7, colour: red} # graphrun:ignore secret\n",
		"models:\n  default: {model: openai/x, api_key: Zq7}\n",
		"models:\n  default:\n    model: openai/x\n    api_key: x\n    api_key: Zq7Zq7Zq7\n",
		"models:\n  default:\n    model: openai/x\n    api_key: \"Zq7Zq7Zq7\n",
		"models:\n  default:\n    model: openai/x\n    apikey: Zq7Zq7Zq7\n",
		"models:\n  default: " + secret + "\n",
		"models:\n  default: {model: openai/x, base_url: 'ftp://ann:Zq7Zq7@example.com'}\n",
		"# my key is " + secret + "\n",
	} {
		if found := check(completed(text)); len(found) == 0 || strings.Contains(found.Error(), "Zq7") {
			t.Errorf("%s gives\n%v", text, found)
		}
	}
}

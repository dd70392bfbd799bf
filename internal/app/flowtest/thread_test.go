package flowtest

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/discover"
	"github.com/graphrun/graphrun/internal/lang/syntax"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// A keptStore outlives its test, and has what each thread said and how it ended.
type keptStore struct {
	store.Store
	said   map[string][]string
	status map[string]engine.Status
}

func (keptStore) Close() error { return nil }

func noEnv(string) string { return "" }

// runKeeping runs the tests in a file, which must pass, and returns their stores.
func runKeeping(t *testing.T, file *File, trace bool) (stores []keptStore) {
	t.Helper()
	must(t, file.Run(t.Context(), Options{Compile: dsl.Options{Getenv: noEnv}, NewBackend: func() runner.Backend {
		s := keptStore{store.InMemory(), map[string][]string{}, map[string]engine.Status{}}
		stores = append(stores, s)
		return runner.Backend{Store: s, Runner: func(graph *engine.Graph) runner.Runner {
			return runner.Func(func(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
				options.Trace = trace
				r, err := engine.NewRunner(graph, s).Start(ctx, input, options)
				if err == nil {
					s.said[r.Thread], s.status[r.Thread] = append(s.said[r.Thread], strings.Fields(r.Reply)...), r.Status
				}
				return r, err
			})
		}}
	}}, func(r Result) {
		if !r.Passed {
			t.Fatalf("%s: %v", r.Name, r.Failures)
		}
	}))
	return stores
}

// eachPrintedTest makes a test of every thread in the tests at path, and runs it.
// same says whether it said what the thread did, and ended as that did.
func eachPrintedTest(t *testing.T, path string, trace bool, use func(name, text string, notes []string, same bool)) {
	file, findings, err := Load(path)
	if file == nil {
		t.Fatal(findings, err)
	}
	for i, s := range runKeeping(t, file, trace) {
		for _, thread := range sortedKeys(s.status) {
			name := file.tests[i].name
			text, notes, err := FromThread(t.Context(), engine.NewThreads(s), ThreadOptions{Thread: thread, Flow: discover.FlowOf(path), Getenv: noEnv})
			if err != nil {
				use(name, "", []string{err.Error()}, false)
				continue
			}
			printed, findings, err := parse(dsl.Source{Path: path, Data: []byte(text)}, discover.FlowOf(path))
			if printed == nil {
				t.Fatal(text, findings, err)
			}
			again := runKeeping(t, printed, false)[0]
			use(name, text, notes, slices.Equal(again.said[thread], s.said[thread]) && again.status[thread] == s.status[thread])
		}
	}
}

func TestShippedConversationsBecomeTests(t *testing.T) {
	paths, err := filepath.Glob("../../../flows/*.test.yaml")
	if len(paths) == 0 {
		t.Fatal("no shipped tests", err)
	}
	for _, path := range paths {
		for _, trace := range []bool{false, true} {
			t.Run(fmt.Sprint(filepath.Base(path), "/trace=", trace), func(t *testing.T) {
				t.Parallel()
				eachPrintedTest(t, path, trace, func(name, text string, notes []string, same bool) {
					// Only long-term memory, and the calls of items, keep a test from being the thread.
					for _, note := range notes {
						if !strings.Contains(note, "memor") && !strings.Contains(note, "another route") && (trace || !strings.Contains(note, "--trace")) ||
							strings.Contains(note, "the test ends") {
							t.Errorf("%s: %s", name, note)
						}
					}
					if text == "" || !same && !strings.Contains(text, "other memories") {
						t.Errorf("%s: the test is not the thread:\n%s%v", name, text, notes)
					}
				})
			})
		}
	}
}

func TestThreadsBecomeTests(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/threads.txtar")
	must(t, err)
	dir := t.TempDir()
	must(t, txtar.Write(archive, dir))
	for _, file := range archive.Files {
		for _, trace := range []bool{false, true} {
			if !discover.IsTest(file.Name) {
				continue
			}
			eachPrintedTest(t, filepath.Join(dir, file.Name), trace, func(name, text string, notes []string, same bool) {
				_, want, needsTrace := strings.Cut(strings.TrimSuffix(name, ")"), "(untraced: ")
				if needsTrace && !trace {
					if len(notes) != 1 || !strings.Contains(notes[0], want) || text != "" && !same {
						t.Errorf("%s: %v\n%s", name, notes, text)
					}
				} else if !same || len(notes) > 0 {
					t.Errorf("%s, with trace=%v: %v\n%s", name, trace, notes, text)
				}
			})
		}
	}
}

func TestTextsReadBackExactly(t *testing.T) {
	texts := []string{
		"", " ", "007", "no", "NULL", "~", "1e3", "2026-01-01", "${x}", `${"a}`, "{error: x}", "[a]", "a: b", "a:", "a #b", "- a", "*a", "@a", "a, b", "a?",
		"你好，世界：👍", `say "it"`, `it's "it"`, `a\nb`, "a\nb", "a\nb\n", "a\n\n", " a\nb", "a \n  b\n\n# c", "a\r\nb", "a\tb", "\x1b[0m", "a\u2028b", "a\u00a0",
		"a\n${b: c}\n", "a\n ", "a\n \nb", "{{ x }}", "a\n---\nb", "<<", strings.Repeat("long ", 40),
	}
	for _, text := range texts {
		want := map[string]any{"plain": text, "list": []any{text, []any{text}}, "map": map[string]any{text: text}}
		written := blockYAML(want, "")
		file, findings := syntax.Parse("t.yaml", []byte(written))
		if findings.HasErrors() || value.JSON(file.Root.Value()) != value.JSON(want) {
			t.Errorf("%q is written as\n%s%v", text, written, findings)
		}
	}
}

package dsl_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// keptOpen outlasts the flow test that fills it.
type keptOpen struct{ store.Store }

func (keptOpen) Close() error { return nil }

// playTests returns a store for each test of a shipped flow.
func playTests(t *testing.T, path string, trace bool) (stores []store.Store) {
	t.Helper()
	file, findings, err := flowtest.Load(strings.TrimSuffix(path, ".yaml") + ".test.yaml")
	if err != nil || findings.HasErrors() {
		t.Fatal(err, findings)
	}
	options := flowtest.Options{NewBackend: func() runner.Backend {
		s := store.InMemory()
		stores = append(stores, s)
		return runner.Backend{Store: keptOpen{s}, Runner: func(graph *engine.Graph) runner.Runner {
			return runner.Func(func(ctx context.Context, input engine.Input, options engine.Options) (*engine.Result, error) {
				options.Trace = trace
				return engine.NewRunner(graph, s).Start(ctx, input, options)
			})
		}}
	}}
	if err := file.Run(t.Context(), options, func(r flowtest.Result) {
		if !r.Passed {
			t.Fatal(r.Failures)
		}
	}); err != nil {
		t.Fatal(err)
	}
	return stores
}

// changeOf returns the change that edit makes to a flow's text.
func changeOf(tb testing.TB, path string, edit func(string) string) *dsl.Change {
	tb.Helper()
	source, err := dsl.Load(path)
	if err != nil {
		tb.Fatal(err)
	}
	change, err := dsl.Diff(source, dsl.Source{Path: path, Data: []byte(edit(string(source.Data)))}, dsl.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return change
}

func TestReplayOfShippedFlows(t *testing.T) {
	tests, _ := filepath.Glob("../flows/*.test.yaml")
	if len(tests) == 0 {
		t.Fatal("found no shipped flow")
	}
	for _, test := range tests {
		for _, trace := range []bool{false, true} {
			path := strings.Replace(test, ".test", "", 1)
			t.Run(fmt.Sprint(filepath.Base(path), "/trace=", trace), func(t *testing.T) {
				t.Parallel()
				stores := playTests(t, path, trace)
				replayUnchanged(t, path, stores)
				replayWithOtherTemperature(t, path, stores)
			})
		}
	}
}

func replayUnchanged(t *testing.T, path string, stores []store.Store) {
	change := changeOf(t, path, func(text string) string { return text })
	for i, s := range stores {
		threads, runs := 0, 0
		for thread := range s.List(t.Context(), store.Filter{}) {
			history, _ := engine.NewThreads(s).History(t.Context(), thread.ID, engine.HistoryFilter{})
			threads, runs = threads+1, runs+len(slices.DeleteFunc(history, func(c *engine.Checkpoint) bool { return c.Source != engine.FromInput }))
		}
		r, err := change.Replay(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		if len(r.Findings) > 0 || r.Threads != threads || r.Turns < runs || r.Stopped+r.Partial > 0 {
			t.Errorf("test %d has %d threads and %d runs, and its replay is %+v", i+1, threads, runs, r)
		}
	}
}

// replayWithOtherTemperature shows that silence is not for want of looking: each thread in which a node's model answered is named.
func replayWithOtherTemperature(t *testing.T, path string, stores []store.Store) {
	chats := regexp.MustCompile(`(?m)^  (\w+):\n    type: (llm|agent)\n`)
	var nodes []string
	change := changeOf(t, path, func(text string) string {
		for _, match := range chats.FindAllStringSubmatch(text, -1) {
			nodes = append(nodes, match[1])
		}
		return chats.ReplaceAllString(text, "$0    temperature: 1.25\n")
	})
	for i, s := range stores {
		r, err := change.Replay(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		for thread := range s.List(t.Context(), store.Filter{}) {
			history, _ := engine.NewThreads(s).History(t.Context(), thread.ID, engine.HistoryFilter{})
			for _, c := range history {
				for _, ran := range c.Nodes {
					isNamed := slices.ContainsFunc(r.Findings, func(d dsl.Diagnostic) bool {
						return d.Code == "prompt-changed" && strings.Contains(d.Message, " from "+ran.Name+";") && slices.Contains(d.Threads, thread.ID)
					})
					if slices.Contains(nodes, ran.Name) && ran.Usage.Calls > 0 && !isNamed {
						t.Errorf("test %d: the prompt of %s in %s is not among\n%v", i+1, ran.Name, thread.ID, r.Findings)
					}
				}
			}
		}
		if slices.ContainsFunc(r.Findings, func(d dsl.Diagnostic) bool { return d.Code != "prompt-changed" }) {
			t.Errorf("test %d: only prompts have changed, yet there is\n%v", i+1, r.Findings)
		}
	}
}

package dsl_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/dsl"
)

type recordedGraph struct {
	Adds  map[string]int
	Edges []struct {
		From, To []string
		When     string
	}
	Steps [][]string
	Count int
}

func (g recordedGraph) yaml() string {
	var out strings.Builder
	out.WriteString("version: 1\nstate:\n  count: {type: int, reducer: add}\nnodes:\n")
	for _, name := range slices.Sorted(maps.Keys(g.Adds)) {
		fmt.Fprintf(&out, "  %s: {type: set, update: {count: %d}}\n", name, g.Adds[name])
	}
	out.WriteString("edges:\n")
	for _, edge := range g.Edges {
		fmt.Fprintf(&out, "  - from: [%s]\n    to: [%s]\n", strings.Join(edge.From, ", "), strings.Join(edge.To, ", "))
		if edge.When != "" {
			fmt.Fprintf(&out, "    when: %s\n", edge.When)
		}
	}
	return out.String()
}

func TestRecordedGraphsCompileAndTakeTheirSteps(t *testing.T) {
	folder := os.Getenv("GRAPHRUN_TEST_DATA")
	if folder == "" {
		t.Skip("GRAPHRUN_TEST_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(folder, "semantics", "steps.jsonl"))
	must(t, err)
	for i, line := range slices.Collect(strings.Lines(string(data))) {
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			var g recordedGraph
			must(t, json.Unmarshal([]byte(line), &g))
			if findings := check(g.yaml()); findings.HasErrors() {
				t.Fatalf("%v\n%s", findings, g.yaml())
			}
			result := start(t, sourceOf(g.yaml()), dsl.Options{}).send("")
			if diff := cmp.Diff(slices.Concat(g.Steps...), result.Path); diff != "" || result.State["count"] != g.Count {
				t.Errorf("count is %v, want %d\n%s", result.State["count"], g.Count, diff)
			}
		})
	}
}

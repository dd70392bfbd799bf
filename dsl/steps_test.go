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

// In these flows each node adds 1 to count, and notes its name and the count that it saw.
// Nodes that ran in one step saw the same count.
func TestTheRulesOfSteps(t *testing.T) {
	for _, c := range []struct{ rule, edges, want string }{
		{"an edge leads on, and a node without one ends its branch", "START>a; a>b", "a0 b1"},
		{"the nodes of a step see the same state, and write in the file's order", "START>c,a,b", "a0 b0 c0"},
		{"END stops only its own branch", "START>a,b; a>END; b>c", "a0 b0 c2"},
		{"only the first edge that matches is taken", "START>a; a>b if > 0; a>c if > 0; a>d", "a0 b1"},
		{"the last edge is the fallback", "START>a; a>b if > 1; a>c", "a0 c1"},
		{"edges from START have conditions too", "START>a if > 0; START>b", "b0"},
		{"an edge sees the writes of the whole step", "START>a,b; a>c if == 2; a>d", "a0 b0 c2"},
		{"a node that is chosen twice in a step runs once", "START>a,b; a>c; b>c", "a0 b0 c2"},
		{"without a join a node runs for each branch", "START>a,b; a>d; b>c; c>d", "a0 b0 c2 d2 d4"},
		{"a loop goes on while its condition holds", "START>a; a>b; b>a if < 4; b>c", "a0 b1 a2 b3 c4"},
		{"a join waits for the longer branch", "START>a,b; b>c; a,c>d", "a0 b0 c2 d3"},
		{"a join does not wait for a branch that was not taken", "START>a if == 0; START>b; a,b>c", "a0 c1"},
		{"a join stops waiting once a branch turns away", "START>a,b; b>c; c>d if > 9; c>END; a,d>e", "a0 b0 c2 e3"},
		{"a join that no member reaches never fires", "START>a,b if > 0; START>c; a,b>d", "c0"},
		{"a join waits for a loop that may lead to a member", "START>a,b; b>b if < 4; b>c; a,c>d", "a0 b0 b2 b3 c4 d5"},
		{"a member that finishes twice counts once", "START>a,b; a>a if < 3; a>END; b>c; c>d; a,d>e", "a0 b0 a2 c2 d4 e5"},
		{"a join is empty again after firing", "START>a,b; b>c; a,c>d; d>a,b if < 5; d>END", "a0 b0 c2 d3 a4 b4 c6 d7"},
		{"a join does not wait for what only it can start", "START>a; a,b>c; c>b if < 3; c>END", "a0 c1 b2 c3"},
		{"a join waits for what another join will start", "START>a,b,c; a,d>e; b,c>d", "a0 b0 c0 d3 e4"},
		{"a join's edges are tried in order", "START>a,b; a,b>c if > 2; a,b>d", "a0 b0 d2"},
		{"a member's own edge is followed as well", "START>a,b; a>c; a,b>d", "a0 b0 c2 d2"},
		{"of joins that wait for each other the first fires", "START>a,b; b,c>d if < 3; b,c>END; a,d>c if < 4; a,d>END", "a0 b0 d2 c3"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			result := start(t, sourceOf(countingFlow(c.edges)), dsl.Options{}).send("")
			if got := strings.Trim(fmt.Sprint(result.State["seen"]), "[]"); got != c.want || result.State["count"] != len(result.Path) {
				t.Errorf("ran %q and counted %v, want %q", got, result.State["count"], c.want)
			}
		})
	}
}

// countingFlow takes edges written as "a,b>c if < 3; a,b>END", where a condition is on count.
func countingFlow(edges string) string {
	names := map[string]bool{}
	text := "edges:\n"
	for edge := range strings.SplitSeq(edges, "; ") {
		ends, condition, isConditional := strings.Cut(edge, " if ")
		from, to, _ := strings.Cut(ends, ">")
		text += fmt.Sprintf("  - from: [%s]\n    to: [%s]\n", from, to)
		if isConditional {
			text += "    when: state.count " + condition + "\n"
		}
		for name := range strings.SplitSeq(from+","+to, ",") {
			names[name] = name != "START" && name != "END"
		}
	}
	text += "nodes:\n"
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if names[name] {
			text += fmt.Sprintf("  %s: {type: set, update: {count: 1, seen: '%[1]s${state.count}'}}\n", name)
		}
	}
	return "version: 1\nstate:\n  count: {type: int, reducer: add}\n  seen: {type: list<string>, reducer: append}\n" + text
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

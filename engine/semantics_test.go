package engine

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lang/exprs"
)

// eachCase runs check on every line of a file of cases recorded from LangGraph.
func eachCase[T any](t *testing.T, file string, check func(*testing.T, T)) {
	folder := os.Getenv("GRAPHRUN_TEST_DATA")
	if folder == "" {
		t.Skip("GRAPHRUN_TEST_DATA is not set")
	}
	data, err := os.ReadFile(filepath.Join(folder, "semantics", file))
	must(t, err)
	for i, line := range slices.Collect(strings.Lines(string(data))) {
		var c T
		must(t, json.Unmarshal([]byte(line), &c))
		t.Run(strconv.Itoa(i+1), func(t *testing.T) { check(t, c) })
	}
}

func TestAddMessagesAgreesWithLangGraph(t *testing.T) {
	type testCase struct {
		Left, Right, Result []any
		Error               any
	}
	eachCase(t, "add_messages.jsonl", func(t *testing.T, c testCase) {
		r := newRig(t, flow("START>a", node("a", writes("messages", c.Right))))
		result := r.start(Input{Edits: Edits{Set: object{"messages": c.Left}}})
		if c.Error != nil {
			r.expectFailure(result, kindType, "to remove")
			return
		}
		r.expect(result, Done, "")
		coerced, err := messagesField.Type.Coerce(c.Result)
		must(t, err)
		got, want := result.State["messages"].([]value.Message), coerced.([]value.Message)
		same(t, "the number of messages", len(got), len(want))
		ids := map[string]bool{"": true}
		for i := range want {
			if want[i].CreatedAt, want[i].Author = got[i].CreatedAt, got[i].Author; want[i].ID == "" && !ids[got[i].ID] {
				want[i].ID = got[i].ID
			}
			ids[got[i].ID] = true
		}
		same(t, "the messages", got, want)
	})
}

func TestStepsAgreeWithTheReference(t *testing.T) {
	type testCase struct {
		Adds  map[string]int
		Edges []struct {
			From, To []string
			When     string
		}
		Steps [][]string
		Count int
	}
	scope := exprs.NewScope().With("state", value.Type{Kind: value.Object, Fields: []value.Field{countField.Field}})
	eachCase(t, "steps.jsonl", func(t *testing.T, c testCase) {
		g := flow("")
		for _, name := range slices.Sorted(maps.Keys(c.Adds)) {
			g.Nodes = append(g.Nodes, node(name, writes("count", c.Adds[name])))
		}
		for i, edge := range c.Edges {
			if g.Edges = append(g.Edges, Edge{From: edge.From, To: edge.To}); edge.When == "" {
				continue
			}
			condition, problems := scope.Compile(edge.When)
			if condition == nil {
				t.Fatal(problems)
			}
			g.when(i, func(s *Scope) (bool, error) {
				v, err := condition.Eval(s)
				return v == true, err
			})
		}
		var want []string
		for _, step := range c.Steps {
			want = append(want, strings.Join(step, ","))
		}
		r := newRig(t, g)
		same(t, "the count", r.send("").State["count"], any(c.Count))
		same(t, "the steps", r.steps(), strings.Join(want, " "))
	})
}

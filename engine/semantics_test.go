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

// The rules that the recorded cases below check. Those for steps are in plan_test.go.
func TestTheRulesOfAddMessages(t *testing.T) {
	said := func(id, role, content string) object { return object{"id": id, "role": role, "content": content} }
	user := func(id, content string) object { return said(id, value.RoleUser, content) }
	remove, removeAll := func(id string) object { return object{"remove": id} }, object{"remove_all": true}
	call := object{"id": "ask", "role": "assistant", "tool_calls": []any{object{"id": "k", "name": "brew", "args": object{"cups": 2}}}}
	result := object{"id": "out", "role": "tool", "tool_call_id": "k", "content": "ready"}
	held := []any{user("x", "tea"), said("y", value.RoleAssistant, "green?")}

	for _, c := range []struct {
		rule    string
		written []any
		want    string // ID=ROLE:CONTENT for each message, with * for an id that was made; "error" for a failure
	}{
		{"an empty write changes nothing", []any{}, "x=user:tea y=assistant:green?"},
		{"new ids are appended in order", []any{user("b", "yes"), user("a", "hot")}, "x=user:tea y=assistant:green? b=user:yes a=user:hot"},
		{"equal messages without ids each get their own", []any{user("", "yes"), user("", "yes")}, "x=user:tea y=assistant:green? *=user:yes *=user:yes"},
		{"a known id is replaced in its place", []any{user("x", "coffee")}, "x=user:coffee y=assistant:green?"},
		{"a replacement may change the role", []any{said("y", value.RoleSystem, "quiet")}, "x=user:tea y=system:quiet"},
		{"the last of one id wins, in the place of the first", []any{user("a", "1"), user("b", "2"), user("a", "3")}, "x=user:tea y=assistant:green? a=user:3 b=user:2"},
		{"a system message is appended like any other", []any{said("s", value.RoleSystem, "quiet")}, "x=user:tea y=assistant:green? s=system:quiet"},
		{"remove takes one message", []any{remove("x")}, "y=assistant:green?"},
		{"removing twice is removing once", []any{remove("y"), remove("y")}, "x=user:tea"},
		{"a message of the same write can be removed", []any{user("a", "oops"), remove("a")}, "x=user:tea y=assistant:green?"},
		{"a removal after a replacement wins", []any{user("x", "coffee"), remove("x")}, "y=assistant:green?"},
		{"a message that is removed and written again keeps its place", []any{remove("x"), user("x", "coffee")}, "x=user:coffee y=assistant:green?"},
		{"removing an unknown id fails", []any{user("a", "fine"), remove("z")}, "error"},
		{"removing an id before it is written fails", []any{remove("a"), user("a", "late")}, "error"},
		{"remove_all clears", []any{removeAll}, ""},
		{"remove_all keeps only what follows it", []any{user("a", "lost"), removeAll, user("y", "1"), user("x", "2")}, "y=user:1 x=user:2"},
		{"a call and its result are kept whole", []any{call, result}, `x=user:tea y=assistant:green? ask=assistant:k/brew{"cups":2} out=tool:k/ready`},
		{"a result needs no call", []any{result}, "x=user:tea y=assistant:green? out=tool:k/ready"},
		{"removing a call leaves its result", []any{removeAll, call, result, remove("ask")}, "out=tool:k/ready"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			r := newRig(t, flow("START>a", node("a", writes("messages", c.written))))
			got := r.start(Input{Edits: Edits{Set: object{"messages": held}}})
			messages := outlineMessages(t, got.State["messages"].([]value.Message))
			if c.want == "error" {
				r.expectFailure(got, kindType, "to remove")
				same(t, "the messages after the failure", messages, "x=user:tea y=assistant:green?")
				return
			}
			r.expect(got, Done, "")
			same(t, "the messages", messages, c.want)
		})
	}
}

func outlineMessages(t *testing.T, messages []value.Message) string {
	const longestGivenID = 3
	var parts []string
	seen := map[string]bool{"": true}
	for _, m := range messages {
		if seen[m.ID] {
			t.Errorf("the id %q is empty or repeated", m.ID)
		}
		if seen[m.ID] = true; len(m.ID) > longestGivenID {
			m.ID = "*"
		}
		if m.ToolCallID != "" {
			m.Content = m.ToolCallID + "/" + m.Content
		}
		for _, call := range m.ToolCalls {
			m.Content += call.ID + "/" + call.Name + value.JSON(call.Args)
		}
		parts = append(parts, m.ID+"="+m.Role+":"+m.Content)
	}
	return strings.Join(parts, " ")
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

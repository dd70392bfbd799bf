package engine

import (
	"context"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

func TestReducers(t *testing.T) {
	ints, number := value.ListOf(intType), value.Type{Kind: value.Number}
	point := value.Type{Kind: value.Object, Fields: []value.Field{{Name: "x", Type: intType, Default: 7}, {Name: "y", Type: intType}}}
	maybePoint := point
	maybePoint.Nullable = true
	greatest := field("f", intType, Custom)
	greatest.Combine = func(old, written any, _ time.Time) (any, error) { return max(old.(int), written.(int)), nil }
	lastTwo := field("f", ints, Append)
	lastTwo.KeepLast = 2
	for _, c := range []struct {
		name          string
		field         Field
		first, second any
		want          string // the field as JSON, or a part of the failure
	}{
		{"append", field("f", ints, Append), 1, []int{1, 2}, "[1,1,2]"},
		{"append lists", field("f", value.ListOf(ints), Append), []int{1}, [][]int{{2}, {3}}, "[[1],[2],[3]]"},
		{"append a misfit", field("f", ints, Append), 1, "x", `node b: state.f: at [0]: expected int, got the text "x"`},
		{"union", field("f", ints, Union), []int{1, 2, 1}, []int{3, 2}, "[1,2,3]"},
		{
			"union ignores scores", field("f", value.Type{Kind: value.Documents}, Union), object{"id": "d", "score": 1}, object{"id": "d"},
			`[{"id":"d","source":"","title":"","text":"","score":1}]`,
		},
		{"add ints", field("f", intType, Add), math.MaxInt64, -1, "9223372036854775806"},
		{"add too much", field("f", intType, Add), math.MaxInt64, 1, "node b: state.f: the sum does not fit"},
		{"add numbers", field("f", number, Add), 1, 0.5, "1.5"},
		{"add to infinity", field("f", number, Add), math.MaxFloat64, math.MaxFloat64, "not a finite number"},
		{"add texts", field("f", textType, Add), "你", "好", `"你好"`},
		{"merge maps", field("f", value.MapOf(intType), Merge), object{"a": 1, "b": 1}, object{"b": 2}, `{"a":1,"b":2}`},
		{"merge objects", field("f", point, Merge), object{"x": 1}, object{"y": 2}, `{"x":1,"y":2}`},
		{"merge into null", field("f", maybePoint, Merge), object{"y": 1}, object{"y": 2}, `{"x":7,"y":2}`},
		{"merge an unknown key", field("f", point, Merge), object{"z": 1}, object{}, `unknown field "z"`},
		{"an expression", greatest, 5, 3, "5"},
		{"keep_last", lastTwo, []int{1, 2, 3}, 4, "[3,4]"},
		{"replace twice", field("f", intType, Replace), 1, 1, "a and b both replace state.f"},
	} {
		t.Run(c.name, func(t *testing.T) {
			slow := func(context.Context, *Task) error { runtime.Gosched(); return nil }
			g := flow("START>b,a", node("a", inTurn(slow, writes("f", c.first))), node("b", writes("f", c.second)))
			result := newRig(t, g.with(c.field)).send("")
			if result.Failure == nil {
				same(t, "the field", value.JSON(result.State["f"]), c.want)
			} else if !strings.Contains(result.Failure.Error(), c.want) {
				t.Fatalf("got %v, want %s", result.Failure, c.want)
			}
		})
	}
}

func TestMessagesAreEditedByID(t *testing.T) {
	m := func(id, content string) object { return object{"id": id, "content": content} }
	for _, c := range []struct {
		name          string
		first, second any
		want          string
	}{
		{"append", "c", m("3", "d"), "a b c d"},
		{"replace in place", m("1", "A"), []any{m("3", "c"), m("3", "C")}, "A b C"},
		{"both remove one", object{"remove": "1"}, object{"remove": []string{"1", "2"}}, ""},
		{"remove and write again", []any{object{"remove": "1"}, m("1", "A")}, []any{}, "A b"},
		{"clear", []any{"x", object{"remove_all": true}, "c"}, "d", "c d"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, flow("START>a,b", node("a", writes("messages", c.first)), node("b", writes("messages", c.second))))
			result := r.start(Input{Edits: Edits{Writes: object{"messages": []any{m("1", "a"), m("2", "b")}}}})
			r.expect(result, Done, "")
			same(t, "the messages", contents(result), c.want)
		})
	}
}

func TestMessagesCanBeRemovedWhateverTheReducer(t *testing.T) {
	remove := func(_ context.Context, t *Task) error { return t.RemoveMessages("messages", []string{"1"}) }
	for _, reducer := range []Reducer{AddMessages, Append, Replace} {
		g := flow("START>a", node("a", remove))
		g.Fields[2].Reducer = reducer
		result := newRig(t, g).start(Input{Edits: Edits{Set: object{"messages": []any{object{"id": "1"}, "b"}}}})
		same(t, "the messages", contents(result), "b")
	}
}

func TestKeepLastLeavesNoResultWithoutItsCall(t *testing.T) {
	call := object{"role": "assistant", "content": "call", "tool_calls": []any{object{"id": "c", "name": "f"}}}
	result := object{"role": "tool", "content": "result", "tool_call_id": "c"}
	two := object{"role": "assistant", "content": "two", "tool_calls": []any{object{"id": "x", "name": "f"}, object{"id": "y", "name": "f"}}}
	resultOf := func(id string) object { return object{"role": "tool", "content": id, "tool_call_id": id} }
	for want, steps := range map[string][2][]any{
		"a call result": {{"a", call}, {result}},
		"a two x y":     {{"a", two}, {resultOf("x"), resultOf("y")}},
		"b":             {{call, result}, {"b"}},
		"c":             {{call, "b", "c"}, {result}},
	} {
		g := flow("START>a a>b", node("a", writes("messages", steps[0])), node("b", writes("messages", steps[1])))
		g.Fields[2].KeepLast = 2
		same(t, "the messages", contents(newRig(t, g).send("")), want)
	}
}

func TestItemsThatReplaceOneFieldConflict(t *testing.T) {
	r := newRig(t, flow("START>a", Node{Name: "a", ForEach: upTo(2), Action: writes("f", 1)}).with(field("f", intType, Replace)))
	r.expectFailure(r.send(""), kindConflict, "a (item 0) and a (item 1)")
}

func TestAFieldOfScopeRunStartsAfreshAndOthersLast(t *testing.T) {
	perRun := field("f", intType, Add)
	perRun.PerRun, perRun.Default = true, 10
	r := newRig(t, flow("START>a a>b", node("a", inTurn(writes("f", 1), writes("count", 1))), node("b", asks("q"))).with(perRun))
	for _, want := range [][]any{{11, 1}, {11, 1}, {11, 2}} { // the second message is an answer
		state := r.send("hi").State
		same(t, "f and count", []any{state["f"], state["count"]}, want)
	}
}

func TestAStepThatFailsLateChangesNothing(t *testing.T) {
	broken := true
	g := flow("START>a a>b", node("a", inTurn(says("hi"), writes("log", "a"))), node("b", func(_ context.Context, t *Task) error {
		return t.Write("log", []any{t.Lookup("run").(object)["visits"].(object)["a"], t.Lookup("run").(object)["step"], len(t.Added("messages"))})
	})).when(1, func(*Scope) (bool, error) {
		if broken {
			return false, errBoom
		}
		return true, nil
	})
	r := newRig(t, g)
	runner := r.runner() // which keeps the state
	result := r.stored(runner.Start(r.ctx, Input{Target: r.target}, Options{}))
	r.expectFailure(result, kindOther, "the edge from a: boom")
	r.expect(result, Failed, "")
	broken = false
	r.expect(r.stored(runner.Resume(r.ctx, r.target, nil, Options{})), Done, "a 1 2 1")
}

func TestEarlierResultsNeverChange(t *testing.T) {
	r := newRig(t, flow("START>a", node("a", func(_ context.Context, t *Task) error { return t.Write("log", t.Input()) })))
	runner := r.runner()
	var grown [][]any
	for i := range 20 {
		result := r.stored(runner.Start(r.ctx, Input{Target: r.target, Message: strconv.Itoa(i)}, Options{}))
		grown = append(grown, append(result.State["log"].([]any), "mine"))
	}
	for i, log := range grown {
		same(t, "the end of the log", log[i:], []any{strconv.Itoa(i), "mine"})
	}
}

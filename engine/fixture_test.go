package engine

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/engine/value"
)

var (
	intType  = value.Type{Kind: value.Int}
	textType = value.Type{Kind: value.String}

	countField    = field("count", intType, Add)
	logField      = field("log", value.ListOf(value.Type{}), Append)
	messagesField = field("messages", value.Type{Kind: value.Messages}, AddMessages)

	errBoom = errors.New("boom")
)

type object = map[string]any

func field(name string, t value.Type, reducer Reducer) Field {
	return Field{Field: value.Field{Name: name, Type: t}, Reducer: reducer}
}

// flow returns a graph with the fields count, log and messages. Its edges are
// written as "a>b a,b>c,d".
func flow(edges string, nodes ...Node) *Graph {
	g := &Graph{Name: "test", Fields: []Field{countField, logField, messagesField}, Conversation: "messages", Nodes: nodes}
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		g.Edges = append(g.Edges, Edge{From: strings.Split(from, ","), To: strings.Split(to, ",")})
	}
	return g
}

func (g *Graph) with(fields ...Field) *Graph {
	g.Fields = append(g.Fields, fields...)
	return g
}

func (g *Graph) when(edge int, condition Condition) *Graph {
	g.Edges[edge].When = condition
	return g
}

func countBelow(n int) Condition {
	return func(s *Scope) (bool, error) { return s.Field("count").(int) < n, nil }
}

func never(*Scope) (bool, error) { return false, nil }

func upTo(n int) func(*Scope) ([]any, error) {
	items := make([]any, n)
	for i := range items {
		items[i] = i
	}
	return func(*Scope) ([]any, error) { return items, nil }
}

func node(name string, action Action) Node { return Node{Name: name, Action: action} }

func writes(field string, v any) Action {
	return func(_ context.Context, t *Task) error { return t.Write(field, v) }
}

func counters(names string) []Node {
	var nodes []Node
	for name := range strings.FieldsSeq(names) {
		nodes = append(nodes, node(name, writes("count", 1)))
	}
	return nodes
}

func fails(context.Context, *Task) error { return errBoom }

func inTurn(actions ...Action) Action {
	return func(ctx context.Context, t *Task) error {
		for _, action := range actions {
			if err := action(ctx, t); err != nil {
				return err
			}
		}
		return nil
	}
}

func asks(question string) Action {
	return func(_ context.Context, t *Task) error {
		a, err := t.Ask(question)
		if err != nil {
			return err
		}
		return t.Write("log", question+"="+a.Text)
	}
}

func says(text string) Action {
	return func(_ context.Context, t *Task) error {
		id := t.NewMessageID()
		t.Say(id, text)
		return t.Write("messages", value.Message{ID: id, Role: value.RoleAssistant, Content: text})
	}
}

func runs(child *Graph) Action {
	return func(ctx context.Context, t *Task) error {
		result, err := t.RunSubflow(ctx, Subflow{Graph: child})
		if err != nil {
			return err
		}
		return t.Write("log", result.State["log"])
	}
}

// outside stands for models and tools. A call is known by its name, with its item if it has one.
type outside struct {
	mu      sync.Mutex
	keys    map[string][]string                          // the idempotency keys that each call came with
	respond func(ctx context.Context, call string) error // may be nil
}

func (o *outside) caller(ctx context.Context, call Call) (Response, error) {
	name := call.Name
	if call.Index != NoIndex {
		name += strconv.Itoa(call.Index)
	}
	o.mu.Lock()
	setKey(&o.keys, name, append(o.keys[name], call.Key))
	o.mu.Unlock()
	if o.respond != nil {
		if err := o.respond(ctx, name); err != nil {
			return Response{}, err
		}
	}
	if call.Kind == ModelCall {
		return Response{Value: name, Model: "m", Usage: Usage{Calls: 1, InputTokens: 10, OutputTokens: 2}}, nil
	}
	return Response{Value: name}, nil
}

func (o *outside) does(request Request) Action {
	return func(ctx context.Context, t *Task) error {
		v, err := t.Do(ctx, request, o.caller)
		if err != nil {
			return err
		}
		return t.Write("log", v)
	}
}

func (o *outside) tool(name string) Action  { return o.does(Request{Kind: ToolCall, Name: name}) }
func (o *outside) model(name string) Action { return o.does(Request{Kind: ModelCall, Name: name}) }

func (o *outside) failOnce(call string) {
	o.respond = func(_ context.Context, name string) error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if name == call && len(o.keys[name]) == 1 {
			return errBoom
		}
		return nil
	}
}

// tally reads as "a b×2".
func (o *outside) tally() string {
	var calls []string
	for _, name := range slices.Sorted(maps.Keys(o.keys)) {
		if n := len(o.keys[name]); n > 1 {
			name += "×" + strconv.Itoa(n)
		}
		calls = append(calls, name)
	}
	return strings.Join(calls, " ")
}

// fakeClock moves only when it is slept on.
type fakeClock struct{ elapsed atomic.Int64 }

func (c *fakeClock) Now() time.Time {
	return time.Date(2026, 1, 31, 9, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

func (c *fakeClock) Sleep(_ context.Context, d time.Duration) error {
	c.elapsed.Add(int64(d))
	return nil
}

func contents(result *Result) string {
	var texts []string
	for _, m := range result.State["messages"].([]value.Message) {
		texts = append(texts, m.Content)
	}
	return strings.Join(texts, " ")
}

func openBolt(t testing.TB) *bolt.DB {
	db := bolt.Open(filepath.Join(t.TempDir(), "test.db"))
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s differs (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

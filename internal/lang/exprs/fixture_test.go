package exprs

import (
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

func of(k value.Kind) value.Type { return value.Type{Kind: k} }

func nullable(t value.Type) value.Type {
	t.Nullable = true
	return t
}

// object takes names and types in turn.
func object(fields ...any) value.Type {
	t := of(value.Object)
	for i := 0; i < len(fields); i += 2 {
		t.Fields = append(t.Fields, value.Field{Name: as[string](fields[i]), Type: as[value.Type](fields[i+1])})
	}
	return t
}

var (
	text    = of(value.String)
	integer = of(value.Int)
	number  = of(value.Number)
	mode    = value.Type{Kind: value.String, Enum: []any{"fast", "slow"}}
	person  = object("name", text, "age", nullable(integer))
	noon    = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
)

func testScope() *Scope {
	return NewScope().
		With("state", object(
			"count", integer, "ratio", number, "name", text, "done", of(value.Bool), "mode", mode,
			"modes", value.ListOf(mode), "budget", nullable(integer), "user", nullable(person),
			"people", value.ListOf(person), "tags", value.ListOf(text), "scores", value.MapOf(integer),
			"extra", of(value.Any), "messages", of(value.Messages), "docs", of(value.Documents),
			"facts", of(value.Memories), "目的地", text, "行程", value.ListOf(object("城市", text)),
		)).
		With("run", object("step", integer, "visits", object("search", integer, "answer", integer))).
		With("input", text).
		Without("env", "env is available only under models, knowledge and tools")
}

type testEnv map[string]any

func (e testEnv) Lookup(name string) any { return e[name] }
func (testEnv) Now() time.Time           { return noon }

func newEnv() testEnv {
	return testEnv{
		"input": "你好，ＷＯＲＬＤ",
		"run":   map[string]any{"step": 2, "visits": map[string]any{"search": 1, "answer": 0}},
		"state": map[string]any{
			"count": 3, "ratio": 0.5, "name": "Ann", "done": false, "mode": "fast", "modes": []any{"slow"},
			"budget": nil, "user": nil, "tags": []any{"b", "c", "a"}, "目的地": "杭州西湖",
			"行程":     []any{map[string]any{"城市": "深圳"}},
			"people": []any{map[string]any{"name": "Bo", "age": 30}, map[string]any{"name": "Cy", "age": nil}},
			"scores": map[string]any{"z": 1, "m": 2, "a": 3, "k": 4},
			"extra":  map[string]any{"n": 2.0, "text": "x", "list": []any{1, 2}, "none": nil},
			"messages": []value.Message{
				{ID: "1", Role: value.RoleUser, Content: "Hi", CreatedAt: noon.Add(-time.Hour), ProviderData: "signed"},
				{ID: "2", Role: value.RoleAssistant, ToolCalls: []value.ToolCall{{ID: "c", Name: "weather"}}},
			},
			"docs": []value.Document{
				{ID: "a", Source: "a.md", Title: "A", Text: "Alpha", Score: 0.4},
				{ID: "b", Source: "b.md", Title: "B", Text: "Beta", Score: 0.9},
			},
			"facts": []value.Memory(nil),
		},
	}
}

func mustCompile(t testing.TB, source string) *Expr {
	t.Helper()
	e, problems := testScope().Compile(source)
	if e == nil {
		t.Fatalf("%s does not compile: %+v", source, problems)
	}
	return e
}

// A finding is a problem as a test expects it: its code, the text that it
// points at, and a part of its message.
type finding struct{ code, at, says string }

func wantProblems(t *testing.T, source string, got []Problem, want ...finding) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: got %+v, want %d problems", source, got, len(want))
		return
	}
	for i, p := range got {
		at := source[p.Offset : p.Offset+p.Length]
		if w := want[i]; p.Code != w.code || at != w.at || !strings.Contains(p.Message, w.says) {
			t.Errorf("%s:\n got %s at %q: %s\nwant %s at %q: …%s…", source, p.Code, at, p.Message, w.code, w.at, w.says)
		}
	}
}

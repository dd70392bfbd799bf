package promptdiff

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

func TestLines(t *testing.T) {
	long := strings.Repeat("长", 200)
	for name, c := range map[string]struct{ before, after, want string }{
		"equal":       {"a\nb", "a\nb", ""},
		"added":       {"a\nc", "a\nb\nc", "t:\n+ b\n"},
		"from none":   {"", "a", "t:\n+ a\n"},
		"two places":  {"a\nb\nc", "A\nb\nC", "t:\n- a\n- c\n+ A\n+ C\n"},
		"moved":       {"a\nb", "b\na", "t:\n- a\n- b\n+ b\n+ a\n"},
		"many":        {"", "1\n2\n3\n4\n5\n6", "t:\n+ 1\n+ 2\n+ 3\n+ 4\n+ (and 2 more)\n"},
		"a long line": {long, long + "!", "t:\n- …" + long[:3*leadIn] + "\n+ …" + long[:3*leadIn] + "!\n"},
	} {
		if got := Lines("t", c.before, c.after); got != c.want {
			t.Errorf("%s: got\n%swant\n%s", name, got, c.want)
		}
	}
}

func change(before, after map[string]any) Change {
	return Of(&engine.Request{Body: before}, &engine.Request{Body: after})
}

func TestReuse(t *testing.T) {
	type body = map[string]any
	tools := []any{body{"name": "find"}}
	calling := []value.Message{{ToolCalls: []value.ToolCall{{Name: "find"}}}}
	for name, c := range map[string]struct {
		before, after body
		answer        []value.Message
		want          engine.Reuse
	}{
		"an unused tool is gone": {body{"tools": tools}, body{}, nil, engine.ReuseAnswer},
		"a used tool is gone":    {body{"tools": tools}, body{}, calling, engine.ReuseNothing},
		"tools are turned off":   {body{"tools": tools}, body{"tools": tools, "tool_choice": "none"}, calling, engine.ReuseNothing},
		"a tool is required":     {body{"tools": tools}, body{"tools": tools, "tool_choice": "required"}, nil, engine.ReuseNothing},
		"that tool is required":  {body{"tools": tools}, body{"tools": tools, "tool_choice": "find"}, calling, engine.ReuseAnswer},
		"a field is described":   {body{"schema": `{"properties":{"a":{}}}`}, body{"schema": `{"properties":{"a":{"description":"x"}}}`}, nil, engine.ReuseAnswer},
		"a field is renamed":     {body{"schema": `{"properties":{"a":{}}}`}, body{"schema": `{"properties":{"b":{}}}`}, nil, engine.ReuseWrites},
	} {
		if got := change(c.before, c.after).Reuse(c.answer); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestInputTokens(t *testing.T) {
	short, long, user := value.Message{Content: "Be brief."}, value.Message{Content: "Be brief, and always polite."}, value.Message{Content: "Hello there"}
	c := change(map[string]any{"messages": []value.Message{short, user}}, map[string]any{"messages": []value.Message{long, user}})
	if got, want := c.InputTokens(500), 500+tokens.Count(long.Content)-tokens.Count(short.Content); got != want {
		t.Errorf("from a count: got %d, want %d", got, want)
	}
	if got, want := c.InputTokens(0), tokens.Message(long)+tokens.Message(user); got != want {
		t.Errorf("with no count: got %d, want %d", got, want)
	}
}

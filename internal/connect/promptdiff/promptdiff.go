// Package promptdiff compares two requests to a chat model, in the form in which the journal sees them.
package promptdiff

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

// A Change is an earlier request and the one that takes its place.
type Change struct {
	before, after prompt
}

type prompt struct {
	model    string
	body     map[string]any
	messages []value.Message
}

// Of returns the change between two requests of the kind engine.ModelCall.
func Of(before, after *engine.Request) Change { return Change{promptOf(before), promptOf(after)} }

func promptOf(r *engine.Request) prompt {
	p := prompt{model: r.Name}
	p.body, _ = r.Body.(map[string]any)
	p.messages, _ = p.body["messages"].([]value.Message)
	return p
}

func (p prompt) text(key string) string {
	text, _ := p.body[key].(string)
	return text
}

func (p prompt) tools() []map[string]any {
	tools, _ := p.body["tools"].([]any)
	return lists.Map(tools, func(tool any) map[string]any { entries, _ := tool.(map[string]any); return entries })
}

func (p prompt) toolLines() string {
	return strings.Join(lists.Map(p.tools(), func(tool map[string]any) string {
		return value.Text(tool["name"]) + ": " + value.Text(tool["description"]) + " " + value.Text(tool["parameters"])
	}), "\n")
}

// Reuse says how much of the earlier request's answer could be an answer to the later one.
func (c Change) Reuse(answer []value.Message) engine.Reuse {
	var called []string
	for _, m := range answer {
		called = append(called, lists.Map(m.ToolCalls, func(call value.ToolCall) string { return call.Name })...)
	}
	offers := func(p prompt, name string) bool {
		return slices.ContainsFunc(p.tools(), func(tool map[string]any) bool { return tool["name"] == name })
	}
	choice := c.after.text("tool_choice")
	switch before, after := c.before.text("schema"), c.after.text("schema"); {
	case slices.ContainsFunc(called, func(name string) bool { return offers(c.before, name) && !offers(c.after, name) }),
		choice != c.before.text("tool_choice") && !allows(choice, called):
		return engine.ReuseNothing
	case before != after && !slices.Equal(propertiesOf(before), propertiesOf(after)):
		return engine.ReuseWrites
	default:
		return engine.ReuseAnswer
	}
}

func allows(choice string, called []string) bool {
	switch choice {
	case "", modelapi.ChooseAuto:
		return true
	case modelapi.ChooseNone:
		return len(called) == 0
	case modelapi.ChooseRequired:
		return len(called) > 0
	default:
		return slices.Contains(called, choice)
	}
}

// propertiesOf returns the paths of all the properties that a JSON Schema names.
func propertiesOf(schema string) (paths []string) {
	var visit func(path string, v any)
	visit = func(path string, v any) {
		entries, _ := v.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if strings.HasSuffix(path, "/properties") {
				paths = append(paths, path+"/"+key)
			}
			visit(path+"/"+key, entries[key])
		}
		alternatives, _ := v.([]any)
		for _, alternative := range alternatives {
			visit(path, alternative)
		}
	}
	parsed, _ := value.ParseJSON(schema)
	visit("", parsed)
	return paths
}

// InputTokens estimates those of the later request, given what the provider counted for the earlier, or 0.
func (c Change) InputTokens(counted int) int {
	removed, added := c.messages()
	if counted == 0 {
		removed, added, c.before = nil, c.after.messages, prompt{}
	}
	for _, m := range added {
		counted += tokens.Message(m)
	}
	for _, m := range removed {
		counted -= tokens.Message(m)
	}
	if before, after := c.before.toolLines()+c.before.text("schema"), c.after.toolLines()+c.after.text("schema"); before != after {
		counted += tokens.Count(after) - tokens.Count(before)
	}
	return max(counted, 1)
}

// messages returns those that only the earlier request has, and those that only the later has.
func (c Change) messages() (removed, added []value.Message) {
	before, after := withoutCommonEnds(c.before.messages, c.after.messages, sameMessage)
	if len(before) != len(after) {
		return before, after
	}
	for i := range before {
		if !sameMessage(&before[i], &after[i]) {
			removed, added = append(removed, before[i]), append(added, after[i])
		}
	}
	return removed, added
}

func sameMessage(a, b *value.Message) bool {
	return a.Role == b.Role && a.Content == b.Content && slices.Equal(a.Files, b.Files) &&
		slices.EqualFunc(a.ToolCalls, b.ToolCalls, func(x, y value.ToolCall) bool {
			return x.Name == y.Name && maps.EqualFunc(x.Args, y.Args, reflect.DeepEqual)
		})
}

// Settings shows how the parts differ that come from the flow alone: the model, its settings, the tools and the schema.
func (c Change) Settings() string {
	settings := func(p prompt) string {
		lines := []string{"model: " + p.model}
		for _, key := range []string{"temperature", "max_tokens", "tool_choice"} {
			if v := p.body[key]; v != nil {
				lines = append(lines, key+": "+value.Text(v))
			}
		}
		return strings.Join(lines, "\n")
	}
	return Lines("settings", settings(c.before), settings(c.after)) +
		Lines("tools", c.before.toolLines(), c.after.toolLines()) +
		Lines("schema", c.before.text("schema"), c.after.text("schema"))
}

// Messages shows how the messages differ, with their text.
func (c Change) Messages() string {
	transcript := func(messages []value.Message) string {
		return strings.Join(lists.Map(messages, func(m value.Message) string { return value.Text(m) }), "\n")
	}
	removed, added := c.messages()
	return Lines("messages", transcript(removed), transcript(added))
}

// Outline shows how the messages differ, by their roles and sizes alone.
func (c Change) Outline() string {
	removed, added := c.messages()
	if len(removed)+len(added) == 0 {
		return ""
	}
	return "messages:\n" + marked("- ", lists.Map(removed, outline), 0) + marked("+ ", lists.Map(added, outline), 0)
}

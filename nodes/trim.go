package nodes

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/tokens"
)

func trimSpec() Spec {
	return Spec{
		Type:    "trim",
		Summary: "Removes messages from the conversation until it fits a limit.",
		Description: "Give one of `max_tokens`, `max_messages` and `max_chars`. It keeps what LangChain's `trim_messages` keeps, " +
			"except that a tool call and its results stay or go together. To shorten only what a model is sent, use the `trim` option of `llm`.",
		Options:          append(trimOptions(), messagesOption(EditField)),
		ShortensMessages: true,
		Example: `version: 1
state:
  messages: messages
nodes:
  shorten:
    type: trim
    max_tokens: 2000
    start_on: user
  answer:
    type: llm
edges:
  - from: START
    to: shorten
  - from: shorten
    to: answer
`,
		Build: buildTrim,
	}
}

func trimOptions() []Option {
	roles := value.ListOf(enumOf(value.RoleSystem, value.RoleUser, value.RoleAssistant, value.RoleTool, "human", "ai"))
	return []Option{
		{Name: "max_tokens", Kind: Setting, Type: intType, Min: new(0.0), Description: "The most tokens to keep, estimated offline."},
		{Name: "max_messages", Kind: Setting, Type: intType, Min: new(0.0), Description: "The most messages to keep."},
		{Name: "max_chars", Kind: Setting, Type: intType, Min: new(0.0), Description: "The most characters of content to keep."},
		{Name: "strategy", Kind: Constant, Type: enumOf("last", "first"), Default: "last", Description: "Which end of the conversation to keep."},
		{
			Name: "include_system", Kind: Constant, Type: boolType, Default: true,
			Description: "With `last`, a system message at the head stays. It counts towards the limit.",
		},
		{Name: "start_on", Kind: Constant, Type: roles, Description: "With `last`, the roles that the first message kept may have."},
		{Name: "end_on", Kind: Constant, Type: roles, Description: "The roles that the last message kept may have."},
		preferOption(),
	}
}

func enumOf(names ...any) value.Type { return value.Type{Kind: value.String, Enum: names} }

func preferOption() Option {
	return Option{
		Name: "prefer", Kind: Constant, Type: value.ListOf(enumOf("tool_calls", "cited")),
		Description: "Messages to keep in preference to others, within the same limit: tool calls with their results, or answers that cite sources. " +
			"The latest exchange is always kept first.",
	}
}

// preference returns nil if the node prefers nothing.
func preference(b Builder) func(value.Message) bool {
	kinds, _ := b.Constant("prefer").([]any)
	if len(kinds) == 0 {
		return nil
	}
	calls, cited := slices.Contains(kinds, "tool_calls"), slices.Contains(kinds, "cited")
	return func(m value.Message) bool { return calls && len(m.ToolCalls) > 0 || cited && len(m.Sources) > 0 }
}

func buildTrim(b Builder) engine.Action {
	rule, limit := buildTrimRule(b)
	conversation := b.Field("messages")
	return func(_ context.Context, task *engine.Task) error {
		e, rule := evaluator{env: task}, rule
		if rule.limit = eval[int](&e, limit); e.err != nil {
			return e.err
		}
		messages := conversation.messages(task)
		_, dropped := partition(messages, rule.choose(messages))
		return conversation.remove(task, dropped)
	}
}

// buildTrimRule returns the rule without its limit, which is known only when the node runs.
func buildTrimRule(b Builder) (rule trimRule, limit Template) {
	rule = trimRule{
		fromStart: b.Constant("strategy") == "first", keepSystem: b.Constant("include_system") == true,
		startOn: rolesOf(b.Constant("start_on")), endOn: rolesOf(b.Constant("end_on")), preferred: preference(b),
	}
	if rule.fromStart && b.Has("start_on") {
		b.Errorf("start_on", "conflicting-options", "start_on needs strategy: last, since strategy: first always keeps the start")
	}
	for _, unit := range []struct {
		option string
		cost   func(value.Message) int
	}{{"max_tokens", tokens.Message}, {"max_messages", countAsOne}, {"max_chars", countChars}} {
		if !b.Has(unit.option) {
			continue
		}
		if rule.cost != nil {
			b.Errorf(unit.option, "conflicting-options", "give only one of max_tokens, max_messages and max_chars")
		}
		limit, rule.cost = b.Template(unit.option), unit.cost
	}
	if rule.cost == nil {
		b.Errorf("", "missing-option", "trim needs a limit: give one of max_tokens, max_messages and max_chars")
	}
	return rule, limit
}

func countAsOne(value.Message) int { return 1 }

func countChars(m value.Message) int {
	const charsPerToken = 4
	chars := utf8.RuneCountInString(m.Content)
	for _, file := range m.Files {
		chars += charsPerToken * tokens.OfFile(file)
	}
	return chars
}

func rolesOf(names any) []string {
	list, _ := names.([]any)
	return lists.Map(list, func(name any) string {
		if m, err := value.ToMessage(map[string]any{"role": name, "content": ""}); err == nil {
			return m.Role // in place of an alias
		}
		return value.Text(name)
	})
}

func (f Field) remove(task *engine.Task, messages []value.Message) error {
	if len(messages) == 0 {
		return nil
	}
	return task.RemoveMessages(f.Name, messageIDs(messages))
}

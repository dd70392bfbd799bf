package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/value"
)

// unansweredCalls names the tools that a model has asked for in this run, and
// that have no result, as when a loop's bound ends an agent's turn.
func (f *threadState) unansweredCalls() (names []string) {
	for field, added := range f.added {
		var open []value.ToolCall
		messages, _ := added.([]value.Message)
		held, _ := f.values[field].([]value.Message)
		for _, m := range messages {
			open = slices.DeleteFunc(open, func(call value.ToolCall) bool { return m.Role == value.RoleTool && call.ID == m.ToolCallID })
			if len(m.ToolCalls) > 0 && indexOfMessage(held, m.ID) >= 0 {
				open = append(open, m.ToolCalls...)
			}
		}
		for _, call := range open {
			names = append(names, call.Name)
		}
	}
	slices.Sort(names)
	return names
}

func unansweredNotice(what string, names []string) Event {
	return Event{Kind: EventNotice, Text: fmt.Sprintf("%s ended with unanswered tool calls: the model asked for %s, which no tools node ran",
		what, strings.Join(slices.Compact(names), ", "))}
}

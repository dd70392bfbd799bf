package toolcall

import "github.com/graphrun/graphrun/engine/value"

// notRun is sent as the result of a tool call that has none.
const notRun = "not run"

// Paired returns a conversation in the only form that providers accept: each
// tool call has its result right after it, and no result is without a call.
func Paired(conversation []value.Message) []value.Message {
	paired, results := make([]value.Message, 0, len(conversation)), Results(conversation)
	for i, m := range conversation {
		if m.Role == value.RoleTool {
			continue
		}
		if m.Role != value.RoleAssistant {
			m.ToolCalls = nil
		}
		paired = append(paired, m)
		for _, call := range m.ToolCalls {
			result := value.Message{Role: value.RoleTool, ToolCallID: call.ID, Content: notRun}
			if at, answered := results[At{i, call.ID}]; answered {
				result = conversation[at]
			}
			paired = append(paired, result)
		}
	}
	return paired
}

// At names a tool call by its message's position too, since some providers use
// the same ids in every turn.
type At struct {
	Message int
	ID      string
}

// Results returns the position of each answered call's first result.
func Results(conversation []value.Message) map[At]int {
	results, latest := map[At]int{}, map[string]int{}
	for i, m := range conversation {
		for _, call := range m.ToolCalls {
			latest[call.ID] = i
		}
		if at, called := latest[m.ToolCallID]; called && m.Role == value.RoleTool {
			results[At{at, m.ToolCallID}] = i
			delete(latest, m.ToolCallID)
		}
	}
	return results
}

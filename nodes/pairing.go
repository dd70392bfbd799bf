package nodes

import "github.com/graphrun/graphrun/engine/value"

// notRun is sent as the result of a tool call that has none.
const notRun = "not run"

// appendPaired appends a conversation in the only form that providers accept:
// each tool call has its result right after it, and no result is without a call.
func appendPaired(sent, conversation []value.Message) []value.Message {
	results := resultsByCall(conversation)
	for i, m := range conversation {
		if m.Role == value.RoleTool {
			continue
		}
		sent = append(sent, m)
		for _, call := range m.ToolCalls {
			result := value.Message{Role: value.RoleTool, ToolCallID: call.ID, Content: notRun}
			if at, answered := results[callAt{i, call.ID}]; answered {
				result = conversation[at]
			}
			sent = append(sent, result)
		}
	}
	return sent
}

// callAt names a tool call by its message's position too, since some providers
// use the same ids in every turn.
type callAt struct {
	message int
	id      string
}

// resultsByCall returns the position of each answered call's first result.
func resultsByCall(conversation []value.Message) map[callAt]int {
	results, latest := map[callAt]int{}, map[string]int{}
	for i, m := range conversation {
		for _, call := range m.ToolCalls {
			latest[call.ID] = i
		}
		if at, called := latest[m.ToolCallID]; called && m.Role == value.RoleTool {
			results[callAt{at, m.ToolCallID}] = i
			delete(latest, m.ToolCallID)
		}
	}
	return results
}

package report

import (
	"errors"

	"github.com/graphrun/graphrun/engine"
)

type (
	kind struct {
		Event engine.EventKind `json:"event"`
	}
	taskEvent struct {
		kind
		Node  string `json:"node"`
		Index *int   `json:"index,omitempty"`
	}
)

// OfEvent returns the line that run --events prints for e, or nil.
func OfEvent(e engine.Event) any {
	task := taskEvent{kind{e.Kind}, e.Node, optional(e.Index, engine.NoIndex)}
	switch e.Kind {
	case engine.EventNodeStart:
		return task
	case engine.EventToken:
		return struct {
			taskEvent
			Message string `json:"message_id"`
			Text    string `json:"text"`
		}{task, e.Message, e.Text}
	case engine.EventCall:
		return toolCall(task, e.Call)
	case engine.EventNodeEnd, engine.EventRetry:
		return nodeEnd(task, e.Err)
	case engine.EventCheckpoint:
		return struct {
			kind
			Checkpoint
		}{task.kind, OfCheckpoint(e.Checkpoint)}
	case engine.EventQuestion:
		return struct {
			kind
			Question
		}{task.kind, OfQuestion(*e.Question)}
	case engine.EventEnd:
		return struct {
			kind
			Result
		}{task.kind, OfResult(e.Result)}
	default:
		return nil
	}
}

func toolCall(task taskEvent, call *engine.Call) any {
	if call.Kind != engine.ToolCall {
		return nil
	}
	task.Event = "tool_call"
	return struct {
		taskEvent
		Name string `json:"name"`
		Args any    `json:"args"`
	}{task, call.Name, call.Body}
}

func nodeEnd(task taskEvent, err error) any {
	end := struct {
		taskEvent
		Error *string `json:"error"`
	}{taskEvent: task}
	if err != nil && !errors.Is(err, engine.ErrWaiting) {
		end.Error = new(err.Error())
	}
	return end
}

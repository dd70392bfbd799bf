package langgraph

import (
	"errors"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/lists"
)

// A message is a value.Message as LangChain writes it.
type message struct {
	Type       string           `json:"type"`
	ID         string           `json:"id"`
	Content    string           `json:"content"`
	ToolCalls  []value.ToolCall `json:"tool_calls,omitzero"`
	ToolCallID string           `json:"tool_call_id,omitzero"`
	Sources    []string         `json:"sources,omitempty"`
	Files      []value.File     `json:"files,omitempty"`
	CreatedAt  time.Time        `json:"created_at,omitzero"`
	Author     string           `json:"author,omitzero"`
}

func messageOf(m value.Message) message {
	out := message{Type: m.Role, ID: m.ID, Content: m.Content, ToolCallID: m.ToolCallID, Sources: m.Sources, Files: m.Files, CreatedAt: m.CreatedAt, Author: m.Author}
	switch m.Role {
	case value.RoleUser:
		out.Type = "human"
	case value.RoleAssistant:
		out.Type, out.ToolCalls = "ai", web.OrEmpty(m.ToolCalls)
	}
	return out
}

// ValueOf returns a field's value as clients read it.
func ValueOf(v any) any {
	if messages, ok := v.([]value.Message); ok {
		return lists.Map(messages, messageOf)
	}
	return v
}

func valuesOf(state object) object {
	values := make(object, len(state)+1)
	for name, v := range state {
		values[name] = ValueOf(v)
	}
	return values
}

// updateOf returns what a node's changes did to each field.
func updateOf(changes []engine.Change) object {
	update := object{}
	for _, c := range changes {
		v := ValueOf(c.Value)
		switch c.Op {
		case engine.OpDrop:
			continue
		case engine.OpRemove:
			ids, _ := value.Elements(c.Value)
			v = lists.Map(ids, func(id any) message { return message{Type: "remove", ID: value.Text(id)} })
		}
		if earlier, ok := update[c.Field].([]message); ok {
			more, _ := v.([]message)
			v = slices.Concat(earlier, more)
		}
		update[c.Field] = v
	}
	return update
}

// progressOf returns an event as the progress mode shows it, or nil.
func progressOf(e engine.Event) any {
	switch e.Kind {
	case engine.EventToken:
		return nil
	case engine.EventEdge, engine.EventIntercept:
		return object{"event": e.Kind, "index": e.Index}
	case engine.EventSkip:
		return object{"event": e.Kind, "node": e.Node}
	case engine.EventNotice:
		return object{"event": e.Kind, "text": e.Text}
	case engine.EventNodeEnd:
		if errors.Is(e.Err, engine.ErrWaiting) {
			return object{"event": "node_wait", "node": e.Node}
		}
	case engine.EventEnd:
		result := *e.Result
		result.State = nil
		e.Result = &result
	}
	return report.OfEvent(e)
}

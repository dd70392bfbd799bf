package exprs

import (
	"slices"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// recordTypes gives a message, document and memory as an expression reads them.
// They differ from what may be written: nothing is null, and times are times.
var recordTypes = sync.OnceValue(func() map[value.Kind]*typ {
	type field struct {
		name string
		typ  *typ
	}
	record := func(name string, records value.Kind, fields ...field) *typ {
		var set fieldSet
		for _, f := range fields {
			set.set(f.name, f.typ)
		}
		t := objectOf(set)
		t.size, t.shape.name, t.shape.records = 0, name, records
		if written, ok := (value.Type{Kind: records}).Element(); ok {
			t.shape.declared = &written
		}
		return t
	}
	role := &typ{kind: kindText, enum: []any{value.RoleSystem, value.RoleUser, value.RoleAssistant, value.RoleTool}}
	call := record("tool call", value.Any, field{"id", textType}, field{"name", textType}, field{"args", mapOf(anyType)})
	return map[value.Kind]*typ{
		value.Messages: record("message", value.Messages,
			field{"id", textType}, field{"role", role}, field{"content", textType}, field{"tool_calls", listOf(call)},
			field{"tool_call_id", textType}, field{"sources", listOf(textType)}, field{"created_at", timeType}),
		value.Documents: record("document", value.Documents,
			field{"id", textType}, field{"source", textType}, field{"title", textType}, field{"text", textType},
			field{"score", numberType}),
		value.Memories: record("memory", value.Memories,
			field{"key", textType}, field{"kind", textType}, field{"text", textType}, field{"value", anyType},
			field{"score", numberType}, field{"updated_at", timeType}),
	}
})

// recordField reads a field without reflection, which would also reach methods.
func recordField(record any, name string) (any, bool) {
	switch r := record.(type) {
	case value.Message:
		return messageField(r, name)
	case value.ToolCall:
		return toolCallField(r, name)
	case value.Document:
		return documentField(r, name)
	case value.Memory:
		return memoryField(r, name)
	default:
		return nil, false
	}
}

func messageField(m value.Message, name string) (any, bool) {
	switch name {
	case "id":
		return m.ID, true
	case "role":
		return m.Role, true
	case "content":
		return m.Content, true
	case "tool_calls":
		return boxed(m.ToolCalls), true
	case "tool_call_id":
		return m.ToolCallID, true
	case "sources":
		return boxed(m.Sources), true
	case "created_at":
		return m.CreatedAt, true
	default:
		return nil, false
	}
}

func toolCallField(call value.ToolCall, name string) (any, bool) {
	switch name {
	case "id":
		return call.ID, true
	case "name":
		return call.Name, true
	case "args":
		return nonNil(call.Args), true
	default:
		return nil, false
	}
}

func documentField(d value.Document, name string) (any, bool) {
	switch name {
	case "id":
		return d.ID, true
	case "source":
		return d.Source, true
	case "title":
		return d.Title, true
	case "text":
		return d.Text, true
	case "score":
		return d.Score, true
	default:
		return nil, false
	}
}

func memoryField(m value.Memory, name string) (any, bool) {
	switch name {
	case "key":
		return m.Key, true
	case "kind":
		return m.Kind, true
	case "text":
		return m.Text, true
	case "value":
		return m.Value, true
	case "score":
		return m.Score, true
	case "updated_at":
		return m.UpdatedAt, true
	default:
		return nil, false
	}
}

// recordNames returns the fields of a record, or nil for any other value.
func recordNames(record any) []string {
	var t *typ
	switch record.(type) {
	case value.Message:
		t = recordTypes()[value.Messages]
	case value.ToolCall:
		t = recordTypes()[value.Messages].field("tool_calls").elem
	case value.Document:
		t = recordTypes()[value.Documents]
	case value.Memory:
		t = recordTypes()[value.Memories]
	default:
		return nil
	}
	return t.shape.fields().names
}

// asRecords gives an empty list its record type back, so that it prints as "" and not
// as "[]".
func asRecords(v any, records value.Kind) any {
	if list, isList := v.([]any); !isList || len(list) > 0 || records == value.Any {
		return v
	}
	return value.Field{Type: value.Type{Kind: records}}.Start()
}

// inClockZone converts stored times, which are UTC, to the zone of now(). Otherwise a
// prompt could give yesterday's date for something said today.
func (f *evaluation) inClockZone(v any) any {
	zone := f.env.Now().Location()
	switch v := v.(type) {
	case time.Time:
		if !v.IsZero() {
			return v.In(zone)
		}
	case []value.Memory:
		f.spend(len(v))
		memories := slices.Clone(v)
		for i := range memories {
			memories[i].UpdatedAt = memories[i].UpdatedAt.In(zone)
		}
		return memories
	}
	return v
}

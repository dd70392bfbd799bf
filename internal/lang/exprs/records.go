package exprs

import (
	"slices"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/value"
)

// A recordField is a field of a message, tool call, document or memory, as an expression
// reads it. That differs from what may be written: nothing is null, and times are times.
type recordField struct {
	name string
	typ  *typ
	read func(record any) any // reflection would also reach methods and private data
}

var (
	roleType     = &typ{kind: kindText, enum: []any{value.RoleSystem, value.RoleUser, value.RoleAssistant, value.RoleTool}}
	toolCallType = recordType("tool call", value.Any, toolCallFields)
	fileType     = &typ{kind: kindObject, shape: &shape{declared: new(value.FileType()), fields: fileFields}}

	messageFields = []recordField{
		{"id", textType, func(r any) any { return r.(value.Message).ID }},
		{"role", roleType, func(r any) any { return r.(value.Message).Role }},
		{"content", textType, func(r any) any { return r.(value.Message).Content }},
		{"tool_calls", listOf(toolCallType), func(r any) any { return boxed(r.(value.Message).ToolCalls) }},
		{"tool_call_id", textType, func(r any) any { return r.(value.Message).ToolCallID }},
		{"sources", listOf(textType), func(r any) any { return boxed(r.(value.Message).Sources) }},
		{"created_at", timeType, func(r any) any { return r.(value.Message).CreatedAt }},
		{"author", &typ{kind: kindText, origin: "message.author"}, func(r any) any { return r.(value.Message).Author }},
		{"files", listOf(fileType), func(r any) any { return value.FileList(r.(value.Message).Files) }},
	}
	toolCallFields = []recordField{
		{"id", textType, func(r any) any { return r.(value.ToolCall).ID }},
		{"name", &typ{kind: kindText, origin: "tool_call.name"}, func(r any) any { return r.(value.ToolCall).Name }},
		{"args", mapOf(anyType), func(r any) any { return nonNil(r.(value.ToolCall).Args) }},
	}
	documentFields = []recordField{
		{"id", textType, func(r any) any { return r.(value.Document).ID }},
		{"source", textType, func(r any) any { return r.(value.Document).Source }},
		{"title", textType, func(r any) any { return r.(value.Document).Title }},
		{"text", textType, func(r any) any { return r.(value.Document).Text }},
		{"score", numberType, func(r any) any { return r.(value.Document).Score }},
		{"meta", mapOf(anyType), func(r any) any { return nonNil(r.(value.Document).Meta) }},
	}
	memoryFields = []recordField{
		{"key", textType, func(r any) any { return r.(value.Memory).Key }},
		{"kind", textType, func(r any) any { return r.(value.Memory).Kind }},
		{"text", textType, func(r any) any { return r.(value.Memory).Text }},
		{"value", anyType, func(r any) any { return r.(value.Memory).Value }},
		{"score", numberType, func(r any) any { return r.(value.Memory).Score }},
		{"updated_at", timeType, func(r any) any { return r.(value.Memory).UpdatedAt }},
	}
)

func fileFields() (fields fieldSet) {
	for _, f := range value.FileType().Fields {
		fields.set(f.Name, &typ{kind: flowKinds[f.Type.Kind].read})
	}
	return fields
}

// recordTypes holds the element type of each list of records.
var recordTypes = sync.OnceValue(func() map[value.Kind]*typ {
	return map[value.Kind]*typ{
		value.Messages:  recordType("message", value.Messages, messageFields),
		value.Documents: recordType("document", value.Documents, documentFields),
		value.Memories:  recordType("memory", value.Memories, memoryFields),
	}
})

func recordType(name string, records value.Kind, fields []recordField) *typ {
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

// fieldsOf returns the fields of a record, or nil for any other value.
func fieldsOf(v any) []recordField {
	switch v.(type) {
	case value.Message:
		return messageFields
	case value.ToolCall:
		return toolCallFields
	case value.Document:
		return documentFields
	case value.Memory:
		return memoryFields
	default:
		return nil
	}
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
func (ev *evaluation) inClockZone(v any) any {
	zone := ev.env.Now().Location()
	switch v := v.(type) {
	case time.Time:
		if !v.IsZero() {
			return v.In(zone)
		}
	case []value.Memory:
		ev.spend(len(v))
		memories := slices.Clone(v)
		for i := range memories {
			memories[i].UpdatedAt = memories[i].UpdatedAt.In(zone)
		}
		return memories
	}
	return v
}

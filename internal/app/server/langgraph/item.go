package langgraph

import (
	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// An item's value is an object. A record that a flow wrote is shown as {kind,
// text, value}, and an object of that form is stored as such a record; any
// other is stored whole, as the value of a fact.

func changeOf(item object) memory.Change {
	text, hasText := item["text"].(string)
	kind, _ := item["kind"].(string)
	size := 2
	if item["value"] != nil {
		size++
	}
	if hasText && kind != "" && len(item) == size && !isWhole(kind, text, item["value"]) {
		return memory.Change{Kind: kind, Text: text, Value: item["value"]}
	}
	return memory.Change{Kind: memory.DefaultKind, Text: text, Value: item}
}

func isWhole(kind, text string, v any) bool {
	entries, isObject := v.(object)
	own, _ := entries["text"].(string)
	return isObject && kind == memory.DefaultKind && own == text
}

func itemValue(r memory.Record) object {
	if isWhole(r.Kind, r.Text, r.Value) {
		return r.Value.(object)
	}
	item := object{"kind": r.Kind, "text": r.Text}
	if r.Value != nil {
		item["value"] = r.Value
	}
	return item
}

func itemOf(r memory.Record) object {
	item := object{
		"namespace": r.Namespace, "key": r.Key, "value": itemValue(r), "created_at": r.CreatedAt, "updated_at": r.UpdatedAt,
		"thread_id": web.OrNull(r.Thread), "score": nil,
	}
	if r.Score > 0 {
		item["score"] = r.Score
	}
	return item
}

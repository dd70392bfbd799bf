package nodes

import (
	"maps"

	"github.com/graphrun/graphrun/engine/value"
)

// onlyGiven removes from v the keys that were filled in when given was read as an
// object. In a field that merges, those would overwrite what the field holds.
func (f Field) onlyGiven(v, given any) any {
	entries, isObject := v.(map[string]any)
	if !f.Partial || !isObject {
		return v
	}
	keys := entriesOf(given)
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key string, _ any) bool {
		_, isGiven := keys[key]
		return !isGiven
	})
	return entries
}

// entriesOf returns an object, which may be JSON text, or else nil.
func entriesOf(v any) map[string]any {
	if text, isText := v.(string); isText {
		v, _ = value.ParseJSON(text)
	}
	entries, _ := v.(map[string]any)
	return entries
}

// optional lets a field be null, and be so if it is absent. A provider's strict
// mode gives a model no other way to leave one out.
func optional(f value.Field) value.Field {
	f.Type.Nullable, f.Required, f.Default = true, false, nil
	return f
}

func withoutNullKeys(v any) map[string]any {
	entries := maps.Collect(maps.All(entriesOf(v)))
	maps.DeleteFunc(entries, func(_ string, entry any) bool { return entry == nil })
	return entries
}

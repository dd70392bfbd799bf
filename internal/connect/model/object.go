package model

import (
	"encoding/json"
	"maps"
	"slices"
)

// An object is a JSON object whose members stay encoded, so that building a
// request keeps the order of a schema's properties and the digits of a number.
type object map[string]json.RawMessage

// encode is for values that are known to have a JSON form.
func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) //nolint:errchkjson // See above.
	return data
}

func present(member json.RawMessage) bool { return len(member) > 0 && string(member) != "null" }

func (o object) set(key string, v any) { o[key] = encode(v) }

// overlay copies other's members over o's. A null removes the member.
func (o object) overlay(other object) {
	for key, member := range other {
		if o[key] = member; !present(member) {
			delete(o, key)
		}
	}
}

// bytes joins the members without scanning them again, as json.Marshal would.
func (o object) bytes() []byte {
	size := 2
	for key, member := range o {
		size += len(key) + len(member) + 4
	}
	data := append(make([]byte, 0, size), '{')
	for i, key := range slices.Sorted(maps.Keys(o)) {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(append(append(data, encode(key)...), ':'), o[key]...)
	}
	return append(data, '}')
}

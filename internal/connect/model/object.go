package model

import "encoding/json"

// An object is a JSON object whose members stay encoded, so that they are sent
// on with the same order of keys and the same digits.
type object map[string]json.RawMessage

// members is a JSON object that is being built for a request.
type members map[string]any

// overlay copies extra's members over m's. A null removes the member.
func (m members) overlay(extra object) {
	for key, member := range extra {
		if m[key] = member; !present(member) {
			delete(m, key)
		}
	}
}

// encode is for values that are known to have a JSON form.
func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

func present(member json.RawMessage) bool { return len(member) > 0 && string(member) != "null" }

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

// membersOf returns a member's own members, or none if it is no object.
func membersOf(member json.RawMessage) object {
	var o object
	if json.Unmarshal(member, &o) != nil || o == nil {
		return object{}
	}
	return o
}

// withMember returns an object from extra, which may be absent, with one more member.
func withMember(extra json.RawMessage, name string, v any) json.RawMessage {
	o := membersOf(extra)
	o[name] = encode(v)
	return encode(o)
}

// encode is for values that are known to have a JSON form.
func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

func present(member json.RawMessage) bool { return len(member) > 0 && string(member) != "null" }

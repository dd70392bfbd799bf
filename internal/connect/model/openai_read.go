package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A chatReader assembles chunks.
type chatReader struct {
	text         *speech
	finishReason string
	refusal      []byte
	reasoning    []byte // not nil once the server has sent the member
	details      []object
	extra        json.RawMessage
	calls        []*chatCall
	usage        chatUsage
}

type chatCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
	namedLast bool // its latest part had a name and no arguments
}

func (openAIFormat) read(x *exchange, a *answer) ([]byte, error) {
	r := chatReader{text: x.text}
	if err := r.read(a); err != nil {
		return nil, err
	}
	if len(r.refusal) > 0 {
		return nil, refused(string(r.refusal))
	}
	if !slices.ContainsFunc(r.calls, func(call *chatCall) bool { return call.index == nil }) {
		slices.SortStableFunc(r.calls, func(a, b *chatCall) int { return cmp.Compare(*a.index, *b.index) })
	}
	x.keep = r.keepsake(len(x.prompt.Tools) > 0)
	return r.plain(), nil
}

func (r *chatReader) read(a *answer) error {
	if !a.isStream() {
		var data json.RawMessage
		var whole chatChunk
		if err := a.decode(&data); err != nil {
			return err
		}
		if json.Unmarshal(data, &whole) != nil || whole.Choices == nil && whole.report() == nil {
			return unreadable(data)
		}
		return r.add(whole, r.text.writeWhole)
	}
	var faulty error
	err := a.events(func(data string) (bool, error) {
		if strings.TrimSpace(data) == "[DONE]" {
			return true, nil
		}
		var chunk chatChunk
		if err := decodeJSON([]byte(data), &chunk); err != nil {
			return false, err
		}
		faulty = r.add(chunk, r.text.write)
		return false, faulty
	})
	if r.finishReason != "" && faulty == nil {
		return nil // at most the usage was lost
	}
	return err
}

func (r *chatReader) add(chunk chatChunk, write func(string)) error {
	if report := chunk.report(); report != nil {
		return reportedFailure(report)
	}
	if chunk.Usage != nil && *chunk.Usage != (chatUsage{}) {
		r.usage = *chunk.Usage
	}
	for _, choice := range chunk.Choices {
		if present(choice.Error) {
			return reportedFailure(choice.Error)
		}
		if choice.Index != 0 {
			continue
		}
		if choice.FinishReason != "" && choice.FinishReason != "null" {
			r.finishReason = choice.FinishReason
			// Checked before the text is shown, so that a fallback may still answer.
			if err := checkStop(r.finishReason); err != nil && choice.Delta == nil {
				return err
			}
		}
		if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
			write(string(delta.Content))
			r.addDelta(delta, choice.Delta == nil)
		}
	}
	return nil
}

func (r *chatReader) addDelta(delta *chatDelta, whole bool) {
	r.refusal = append(r.refusal, delta.Refusal...)
	if delta.ReasoningContent != nil {
		if r.reasoning == nil {
			r.reasoning = []byte{}
		}
		r.reasoning = append(r.reasoning, *delta.ReasoningContent...)
	}
	r.details = append(r.details, delta.ReasoningDetails...)
	if present(delta.ExtraContent) {
		r.extra = delta.ExtraContent
	}
	if delta.FunctionCall != nil && len(delta.ToolCalls) == 0 && (delta.FunctionCall.Name != "" || len(r.calls) > 0) {
		delta.ToolCalls = []callDelta{{Function: *delta.FunctionCall}}
	}
	for _, part := range delta.ToolCalls {
		call := r.continued(part)
		if call == nil || whole {
			call = &chatCall{index: part.Index}
			r.calls = append(r.calls, call)
		} else if call.namedLast && strings.HasPrefix(part.Function.text(), "{") && json.Valid(call.arguments) {
			// That name was no repetition: it opened another call of the same tool.
			call = &chatCall{index: part.Index, name: call.name}
			r.calls = append(r.calls, call)
		}
		call.add(part)
	}
}

// continued returns the call that part belongs to, or nil if it starts one.
// The index should tell, but some servers omit it and some always send 0. Then
// a new call shows by a name, with another id or after complete arguments.
func (r *chatReader) continued(part callDelta) *chatCall {
	for _, call := range slices.Backward(r.calls) {
		if part.Index != nil && call.index != nil && *part.Index != *call.index {
			continue
		}
		otherID := part.ID != "" && call.id != "" && part.ID != call.id
		if otherID && part.Index == nil {
			continue
		}
		named := part.Function.Name != "" && call.name != ""
		another := part.Function.Name != call.name || json.Valid(call.arguments) && part.Function.text() != ""
		if named && (otherID || another) {
			return nil
		}
		return call
	}
	return nil
}

func (c *chatCall) add(part callDelta) {
	c.id, c.name = cmp.Or(c.id, part.ID), cmp.Or(c.name, part.Function.Name)
	text := part.Function.text()
	c.arguments, c.namedLast = append(c.arguments, text...), part.Function.Name != "" && text == ""
	if present(part.ExtraContent) {
		c.extra = part.ExtraContent
	}
}

// keepsake keeps reasoning only where tools are in play: elsewhere servers
// ignore it or reject it, and it is larger than the reply.
func (r *chatReader) keepsake(toolsOffered bool) keepsake {
	k := keepsake{Message: object{}, Calls: map[int]object{}}
	if toolsOffered || len(r.calls) > 0 {
		if r.reasoning != nil {
			k.Message.set("reasoning_content", string(r.reasoning))
		}
		if len(r.details) > 0 {
			k.Message.set("reasoning_details", joinDetails(r.details))
		}
	}
	if r.extra != nil {
		k.Message["extra_content"] = r.extra
	}
	for i, call := range r.calls {
		if call.extra != nil {
			k.Calls[i] = object{"extra_content": call.extra}
		}
	}
	return k
}

// joinDetails rejoins reasoning that was streamed in pieces, since its
// signature covers the whole text.
func joinDetails(pieces []object) []object {
	var joined []object
	for _, piece := range pieces {
		last := len(joined) - 1
		if last < 0 || string(piece["type"]) != `"reasoning.text"` || string(joined[last]["type"]) != `"reasoning.text"` ||
			string(piece["index"]) != string(joined[last]["index"]) {
			joined = append(joined, piece)
			continue
		}
		for key, member := range piece {
			switch before := joined[last][key]; {
			case !present(member) || string(member) == `""`:
			case key == "text" && present(before) && before[0] == '"' && member[0] == '"':
				joined[last][key] = append(before[:len(before)-1], member[1:]...)
			default:
				joined[last][key] = member
			}
		}
	}
	return joined
}

func (r *chatReader) plain() []byte {
	calls := make([]object, len(r.calls))
	for i, call := range r.calls {
		function := object{"name": encode(call.name), "arguments": encode(string(call.arguments))}
		calls[i] = object{"id": encode(call.id), "function": function.bytes()}
	}
	if r.finishReason == "function_call" { // langchaingo would look for one in the old place, and panic
		r.finishReason = "tool_calls"
	}
	choice := object{"finish_reason": encode(r.finishReason), "message": object{"tool_calls": encode(calls)}.bytes()}
	return object{"choices": encode([]object{choice}), "usage": encode(r.usage)}.bytes()
}

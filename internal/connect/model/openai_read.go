package model

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const ollamaFingerprint = "fp_ollama"

// An openAIReader assembles a message from a whole response or a stream.
type openAIReader struct {
	request   *chatRequest
	refusal   []byte
	reasoning []byte // not nil once the server has sent the member, even if empty
	thinking  []byte // the same, from the servers that call it reasoning
	details   []object
	extra     json.RawMessage
	calls     []*partialCall
	trusted   bool // to have seen the whole request
}

// A partialCall is a tool call that may still be arriving.
type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	extra     json.RawMessage
	namedLast bool // its latest part had a name and no arguments
}

func (r *openAIReader) read(ctx context.Context, body *responseBody) error {
	if !body.isStream() {
		var whole chatChunk
		if data, err := body.decode(&whole); err != nil {
			return err
		} else if whole.Choices == nil && whole.report() == nil {
			return unreadable(data)
		}
		r.request.StreamingFunc = nil // the adapter filters a whole text better than one chunk
		return r.add(ctx, whole)
	}
	var chunkErr error
	err := body.events(func(data string) (last bool, err error) {
		if strings.TrimSpace(data) == "[DONE]" {
			return true, nil
		}
		if text, plain := plainText(data); plain {
			chunkErr = r.request.streamText(ctx, text)
			return false, chunkErr
		}
		var chunk chatChunk
		if err := decodeJSON([]byte(data), &chunk); err != nil {
			return false, err
		}
		chunkErr = r.add(ctx, chunk)
		return false, chunkErr
	})
	if r.request.stopReason != "" && chunkErr == nil {
		return nil // the reply is complete; at most the usage was lost
	}
	return err
}

func (r *openAIReader) add(ctx context.Context, chunk chatChunk) error {
	if report := chunk.report(); report != nil {
		return reportedFailure(report)
	}
	if chunk.Fingerprint == ollamaFingerprint && !r.trusted {
		if r.trusted = !r.request.server.mayLoseMessages(); !r.trusted {
			return &failure{problem: "Ollama may have dropped messages", fromOllama: true}
		}
	}
	if present(chunk.Usage) {
		r.readUsage(gjson.ParseBytes(chunk.Usage))
	}
	for _, choice := range chunk.Choices {
		if present(choice.Error) {
			return reportedFailure(choice.Error)
		}
		if choice.Index != 0 {
			continue
		}
		if choice.FinishReason != "" && choice.FinishReason != "null" {
			r.request.stopReason = choice.FinishReason
			// A whole message is checked before its text is shown, so that a fallback may still answer.
			if err := checkStop(r.request.stopReason); err != nil && choice.Delta == nil {
				return err
			}
		}
		if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
			r.addDelta(delta, choice.Delta == nil)
			if err := r.request.streamText(ctx, string(delta.Content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// readUsage also takes counts that are written as 100.0 or "100".
func (r *openAIReader) readUsage(usage gjson.Result) {
	n := func(path string) int { return max(int(usage.Get(path).Int()), 0) }
	t := tokenCounts{input: n("prompt_tokens"), cacheWrite: n("prompt_tokens_details.cache_write_tokens")}
	t.cached = cmp.Or(n("prompt_tokens_details.cached_tokens"), n("prompt_cache_hit_tokens")) // the second is DeepSeek's
	t.output = max(n("completion_tokens"), n("total_tokens")-t.input)                         // Gemini counts its thinking only in the total
	r.request.tokens = cmp.Or(t, r.request.tokens)
}

func (r *openAIReader) addDelta(delta *chatDelta, whole bool) {
	r.refusal = append(r.refusal, delta.Refusal...)
	if delta.ReasoningContent != nil {
		if r.reasoning == nil {
			r.reasoning = []byte{}
		}
		r.reasoning = append(r.reasoning, *delta.ReasoningContent...)
	}
	r.thinking, r.details = append(r.thinking, delta.Reasoning...), append(r.details, delta.ReasoningDetails...)
	if present(delta.ExtraContent) {
		r.extra = delta.ExtraContent
	}
	if delta.FunctionCall != nil && len(delta.ToolCalls) == 0 && (delta.FunctionCall.Name != "" || len(r.calls) > 0) {
		delta.ToolCalls = []callDelta{{Function: *delta.FunctionCall}}
	}
	for _, part := range delta.ToolCalls {
		call := r.callFor(part)
		if call == nil || whole {
			call = &partialCall{index: part.Index}
			r.calls = append(r.calls, call)
		} else if call.namedLast && strings.HasPrefix(part.Function.text(), "{") && json.Valid(call.arguments) {
			// New arguments follow complete ones, so the name before them began another call of the same tool.
			call = &partialCall{index: part.Index, name: call.name}
			r.calls = append(r.calls, call)
		}
		call.add(part)
	}
}

// callFor returns the call that part continues, or nil if part starts a new one.
// The index should tell, but some servers omit it and some always send 0. So a
// part with a name also starts a call if its id differs, or if the arguments so
// far are complete.
func (r *openAIReader) callFor(part callDelta) *partialCall {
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

func (c *partialCall) add(part callDelta) {
	c.id, c.name = cmp.Or(c.id, part.ID), cmp.Or(c.name, part.Function.Name)
	text := part.Function.text()
	c.arguments, c.namedLast = append(c.arguments, text...), part.Function.Name != "" && text == ""
	if present(part.ExtraContent) {
		c.extra = part.ExtraContent
	}
}

func (r *openAIReader) finish() error {
	request := r.request
	if len(r.refusal) > 0 {
		return refused(string(r.refusal))
	}
	if !slices.ContainsFunc(r.calls, func(call *partialCall) bool { return call.index == nil }) {
		slices.SortStableFunc(r.calls, func(a, b *partialCall) int { return cmp.Compare(*a.index, *b.index) })
	}
	kept := &request.data.Message
	kept.ExtraContent = r.extra
	for i, call := range r.calls {
		request.calls = append(request.calls, functionCall(call.id, call.name, string(call.arguments)))
		if call.extra == nil {
			continue
		}
		if request.data.Calls == nil {
			request.data.Calls = map[int]openAIExtras{}
		}
		request.data.Calls[i] = openAIExtras{ExtraContent: call.extra}
	}
	// Without tools, servers ignore or reject earlier reasoning, and it is larger than the reply.
	if len(request.Tools)+len(r.calls) == 0 {
		return nil
	}
	if r.reasoning != nil {
		kept.ReasoningContent = new(string(r.reasoning))
	}
	if kept.ReasoningDetails = joinDetails(r.details); kept.ReasoningDetails == nil { // else they hold the same text
		kept.Reasoning = lenientText(r.thinking)
	}
	return nil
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

// A chatChunk is a whole response or one event of a stream.
type chatChunk struct {
	Error           json.RawMessage
	Object, Message json.RawMessage // of an error from vLLM
	Choices         []struct {
		Index          int
		Message, Delta *chatDelta
		FinishReason   string `json:"finish_reason"`
		Error          json.RawMessage
	}
	Usage       json.RawMessage
	Fingerprint lenientText `json:"system_fingerprint"`
}

// report returns the error that the chunk carries, or nil.
func (c chatChunk) report() json.RawMessage {
	switch {
	case string(c.Object) == `"error"`:
		return c.Message
	case !present(c.Error) || slices.Contains([]string{`""`, "{}", "false"}, string(c.Error)):
		return nil
	}
	return c.Error
}

type chatDelta struct {
	Content      chatText
	Refusal      string
	ToolCalls    []callDelta    `json:"tool_calls"`
	FunctionCall *functionDelta `json:"function_call"` // the API's older form of one call
	openAIExtras
}

type callDelta struct {
	Index        *int
	ID           string
	Function     functionDelta
	ExtraContent json.RawMessage `json:"extra_content"`
}

type functionDelta struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"` // a string, but an object from some servers
}

// chatText is a string, or the text in a list of typed parts.
type chatText string

func (t *chatText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" {
			*t += chatText(part.Text)
		}
	}
	return err
}

// lenientText is a string. Any other value reads as empty, since servers give one name to different things.
type lenientText string

func (t *lenientText) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

func (f functionDelta) text() string {
	var text string
	if json.Unmarshal(f.Arguments, &text) != nil {
		return string(f.Arguments)
	}
	return text
}

package model

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/engine/value"
)

// chatOnlyMembers have no counterpart in Responses. A flow that puts one in extra stays with chat completions.
var chatOnlyMembers = []string{
	"audio", "frequency_penalty", "logit_bias", "logprobs", "modalities", "n", "prediction", "presence_penalty",
	"response_format", "seed", "stop", "web_search_options",
}

// minOutputTokens is the least max_output_tokens that the API takes.
const minOutputTokens = 16

// sendResponses speaks OpenAI's Responses API. The server stores nothing, so
// reasoning is carried in the messages, in encrypted form.
func (s server) sendResponses(ctx context.Context, r *chatRequest) error {
	body := s.responsesBody(r)
	reader := responsesReader{request: r, limit: int(gjson.ParseBytes(encode(body["max_output_tokens"])).Int())}
	if err := s.post(ctx, "responses", body, reader.read); err != nil {
		return err
	}
	return reader.finish()
}

type responsesTool struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Parameters  any    `json:"parameters"`
	Strict      bool   `json:"strict"` // the default, true, would make every parameter required
}

func (s server) responsesBody(r *chatRequest) members {
	tools := make([]responsesTool, len(r.Tools))
	for i, tool := range r.Tools {
		tools[i] = responsesTool{Type: "function", Name: tool.Function.Name, Description: tool.Function.Description, Parameters: tool.Function.Parameters}
	}
	body := members{"input": s.responsesInput(r), "tools": tools, "store": false}
	if !s.dialect.noInclude {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	choice, extra := r.ToolChoice, responsesExtra(s.extra)
	if tool := r.chosenTool(); tool != "" {
		choice = members{"type": "function", "name": tool}
	}
	r.finishBody(body, extra, choice)
	if r.MaxTokens > 0 {
		body["max_output_tokens"] = max(r.MaxTokens, minOutputTokens)
	}
	if r.schema != nil {
		format := namedSchema(r.schema)
		format["type"] = "json_schema"
		body["text"] = withMember(extra["text"], "format", format)
	} else if r.JSONMode {
		body["text"] = withMember(extra["text"], "format", members{"type": "json_object"})
	}
	return body
}

// responsesExtra renames the members that were written for chat completions.
func responsesExtra(extra object) object {
	renamed := maps.Clone(extra)
	for name, member := range extra {
		switch name {
		case "reasoning_effort":
			renamed["reasoning"] = withMember(extra["reasoning"], "effort", member)
		case "verbosity":
			renamed["text"] = withMember(extra["text"], "verbosity", member)
		case "max_tokens", "max_completion_tokens":
			renamed["max_output_tokens"] = member
		case "stream_options":
		case "tool_choice":
			if tool := gjson.GetBytes(member, "function.name"); tool.Exists() {
				renamed[name] = encode(members{"type": "function", "name": tool.Str})
			}
			continue
		default:
			continue
		}
		delete(renamed, name)
	}
	return renamed
}

// A responsesItem is a message, a tool call or a call's result.
type responsesItem struct {
	Type      string `json:"type"`
	Role      string `json:"role,omitempty"`
	Content   any    `json:"content,omitempty"`
	Phase     string `json:"phase,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"`
}

// responsesInput gives messages and calls no item ids. With one, an item is
// refused unless the reasoning before it is sent too.
func (s server) responsesInput(r *chatRequest) []any {
	items := make([]any, 0, len(r.messages))
	breakpoints := s.breakpoints(r)
	for i := range r.messages {
		switch m := &r.messages[i]; {
		case m.role == value.RoleTool:
			items = append(items, responsesItem{Type: "function_call_output", CallID: m.result.ToolCallID, Output: responsesContent(m, false)})
		case m.role == value.RoleAssistant:
			items = appendReply(items, m)
		default:
			items = append(items, responsesItem{Type: "message", Role: m.role, Content: responsesContent(m, slices.Contains(breakpoints, i))})
		}
	}
	return items
}

// responsesContent returns a message's text, or its parts if it has files or is marked for the cache.
func responsesContent(m *message, marked bool) any {
	if m.content == nil && !marked {
		return &m.text
	}
	parts := mapParts(m.content, responsesText, responsesFile)
	if parts == nil {
		parts = []members{responsesText(m.text)}
	}
	if marked {
		parts[len(parts)-1]["prompt_cache_breakpoint"] = json.RawMessage(`{"mode":"explicit"}`)
	}
	return parts
}

func responsesText(text string) members { return members{"type": "input_text", "text": text} }

func responsesFile(f filePart) members {
	if f.isPDF() {
		return members{"type": "input_file", "filename": f.pdfName(), "file_data": f.String()}
	}
	return members{"type": "input_image", "image_url": f.String(), "detail": "auto"}
}

// breakpoints returns the messages to mark for the cache. OpenAI's newer models
// cache a request only at its end, which is of no use if that is not sent again.
// Marks stay where they were in the last turn, since only those are looked up.
func (s server) breakpoints(r *chatRequest) (marked []int) {
	const latest = 2 // this turn's mark, and the last turn's
	if !s.dialect.cacheMarks || r.stable == len(r.messages) {
		return nil
	}
	for i, m := range slices.Backward(r.messages[:r.stable]) {
		if m.role == value.RoleSystem || m.role == value.RoleUser && len(marked) < latest {
			marked = append(marked, i)
		}
	}
	return marked
}

func appendReply(items []any, m *message) []any {
	for _, p := range m.parts() {
		switch {
		case p.reasoning != nil:
			items = append(items, p.reasoning)
		case p.call != nil:
			call := p.call.FunctionCall
			items = append(items, responsesItem{Type: "function_call", CallID: p.call.ID, Name: call.Name, Arguments: call.Arguments})
		default:
			items = append(items, responsesItem{Type: "message", Role: m.role, Content: p.text, Phase: p.phase})
		}
	}
	return items
}

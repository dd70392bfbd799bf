package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/text/media"
)

// messagesAPI is Anthropic's. Its thinking is bound to all that came before it.
type messagesAPI struct{}

var toolUseID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func (a messagesAPI) parse(body gjson.Result, request *Request) error {
	const maxMarks = 4
	request.Schema = rawOf(body.Get("output_config.format.schema"))
	for _, tool := range body.Get("tools").Array() {
		request.Tools = append(request.Tools, toolOf(tool, "input_schema"))
	}
	if system := body.Get("system"); system.Exists() {
		request.Messages = []Message{{Role: "system", CacheMark: system.Get("0.cache_control").Exists()}}
		if err := request.addContent(&request.Messages[0], system, "text", unknownPart); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	turns := body.Get("messages").Array()
	for i, turn := range turns {
		role, blocks := turn.Get("role").Str, turn.Get("content").Array()
		if role != []string{"user", "assistant"}[i%2] || len(blocks) == 0 {
			return fmt.Errorf("messages.%d: roles must alternate from the user on, and content must not be empty", i)
		}
		for j, block := range blocks {
			if err := a.addBlock(request, role, block, j == 0); err != nil {
				return fmt.Errorf("messages.%d.content.%d: %w", i, j, err)
			}
		}
	}
	switch {
	case len(turns)%2 == 0:
		return errors.New("the conversation must end with a user message")
	case strings.Count(body.Raw, `"cache_control":`) > maxMarks:
		return errors.New("too many blocks have cache_control")
	}
	return nil
}

// addBlock makes a message of each tool's result in a turn, and one of all its other blocks.
func (a messagesAPI) addBlock(request *Request, role string, block gjson.Result, first bool) error {
	before, kind := *request, block.Get("type").Str
	if first || kind == "tool_result" || request.Last().Role == "tool" {
		request.Messages = append(request.Messages, Message{Role: role})
	}
	m := &request.Messages[len(request.Messages)-1]
	m.CacheMark = block.Get("cache_control").Exists()
	switch kind {
	case "thinking":
		if m.Reasoning = block.Get("thinking").Str; !first || block.Get("signature").Str != signature(before, m.Reasoning) {
			return errors.New("invalid `signature` in `thinking` block")
		}
	case "tool_use":
		if !toolUseID.MatchString(block.Get("id").Str) {
			return errors.New("the id does not match " + toolUseID.String())
		}
		m.ToolCalls = append(m.ToolCalls, ToolCall{block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
	case "tool_result":
		m.Role, m.ToolCallID = "tool", block.Get("tool_use_id").Str
		return request.addContent(m, block.Get("content"), "text", a.readBlock)
	case "text", "":
		text := block.Str + block.Get("text").Str
		if m.Content += text; strings.TrimSpace(text) == "" {
			return errors.New("text content blocks must contain non-whitespace text")
		}
	default:
		if role != "user" {
			return fmt.Errorf("%s blocks are not permitted within assistant turns", kind)
		}
		return request.addFile(m, block, a.readBlock)
	}
	return nil
}

func (messagesAPI) readBlock(block gjson.Result) (File, gjson.Result, error) {
	allowed := map[string]func(string) bool{"image": media.IsPicture, "document": isPDF}[block.Get("type").Str]
	source := block.Get("source")
	if allowed == nil || source.Get("type").Str != "base64" || source.Get("media_type").Str == "" {
		return unknownPart(block)
	}
	file, err := decodeFile(source.Get("media_type").Str, source.Get("data").Str, allowed)
	return file, source.Get("data"), err
}

func signature(before Request, thinking string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q", before.Tools, thinking)
	for _, m := range before.Messages {
		fmt.Fprintf(sum, "%q %q %q %q %q", m.Role, m.Reasoning, m.Content, m.ToolCalls, m.ToolCallID)
		for _, file := range m.Files {
			sum.Write(file.Data)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (messagesAPI) whole(r Response, request Request) members {
	blocks, reason := []members{}, "end_turn"
	if r.Reasoning != "" {
		blocks = append(blocks, members{"type": "thinking", "thinking": r.Reasoning, "signature": signature(request, r.Reasoning)})
	}
	if r.Text != "" {
		blocks = append(blocks, members{"type": "text", "text": r.Text})
	}
	for _, call := range r.ToolCalls {
		blocks, reason = append(blocks, members{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(call.Args)}), "tool_use"
	}
	input, output := r.tokens(request)
	return members{
		"id": "msg_1", "type": "message", "role": "assistant", "model": request.Model, "content": blocks, "stop_reason": reason,
		"usage": members{"input_tokens": input, "output_tokens": output},
	}
}

func (a messagesAPI) events(r Response, request Request) (text, rest []members) {
	whole := a.whole(r, request)
	events := []members{{"type": "message_start", "message": with(a.whole(Response{}, request), members{"stop_reason": nil})}}
	textEnd := len(events)
	for i, block := range whole["content"].([]members) {
		start := func(empty members) {
			events = append(events, members{"type": "content_block_start", "index": i, "content_block": with(block, empty)})
		}
		delta := func(kind, member string, piece any) {
			events = append(events, members{"type": "content_block_delta", "index": i, "delta": members{"type": kind, member: piece}})
		}
		switch block["type"] {
		case "thinking":
			start(members{"thinking": "", "signature": ""})
			delta("thinking_delta", "thinking", block["thinking"])
			delta("signature_delta", "signature", block["signature"])
		case "text":
			start(members{"text": ""})
			for _, word := range r.words() {
				delta("text_delta", "text", word)
			}
			textEnd = len(events)
		default:
			start(members{"input": members{}})
			delta("input_json_delta", "partial_json", fmt.Sprintf("%s", block["input"]))
		}
		events = append(events, members{"type": "content_block_stop", "index": i})
	}
	events = append(events, members{"type": "message_delta", "delta": members{"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}, members{"type": "message_stop"})
	return slices.Clip(events[:textEnd]), events[textEnd:]
}

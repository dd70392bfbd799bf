package modeltest

import (
	"fmt"
	"maps"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/text/media"
)

// chatAPI is OpenAI's Chat Completions, with reasoning as DeepSeek and llama.cpp send it.
type chatAPI struct{}

func (c chatAPI) parse(body gjson.Result, request *Request) error {
	request.Schema = rawOf(body.Get("response_format.json_schema.schema"))
	for _, tool := range body.Get("tools").Array() {
		request.Tools = append(request.Tools, toolOf(tool.Get("function"), "parameters"))
	}
	for i, sent := range body.Get("messages").Array() {
		fields := sent.Map()
		m := Message{Role: fields["role"].Str, Reasoning: fields["reasoning_content"].Str, ToolCallID: fields["tool_call_id"].Str}
		if err := request.addContent(&m, fields["content"], "text", c.readPart); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		} else if m.Files != nil && m.Role != "user" {
			return fmt.Errorf("messages[%d]: images and files are only allowed in messages of the user", i)
		}
		for _, call := range fields["tool_calls"].Array() {
			m.ToolCalls = append(m.ToolCalls, ToolCall{call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").String()})
		}
		request.Messages = append(request.Messages, m)
	}
	return nil
}

func (chatAPI) readPart(part gjson.Result) (File, gjson.Result, error) {
	switch part.Get("type").Str {
	case "image_url": // in which Gemini takes a PDF
		return readDataURL(part.Get("image_url.url"), func(mediaType string) bool { return media.IsPicture(mediaType) || isPDF(mediaType) })
	case "file":
		return readNamedPDF(part.Get("file"))
	default:
		return unknownPart(part)
	}
}

func (c chatAPI) whole(r Response, request Request) members {
	message := members{"role": "assistant", "content": r.Text}
	maps.Copy(message, c.afterText(r))
	return c.last(r, request, "chat.completion", members{"message": message})
}

func (c chatAPI) events(r Response, request Request) (text, rest []members) {
	const kind = "chat.completion.chunk"
	for _, word := range r.words() {
		text = append(text, c.envelope(request, kind, members{"delta": members{"role": "assistant", "content": word}}))
	}
	return text, []members{c.last(r, request, kind, members{"delta": c.afterText(r)}), nil}
}

func (chatAPI) afterText(r Response) members {
	var calls []members
	for i, call := range r.ToolCalls {
		calls = append(calls, members{"index": i, "id": call.ID, "type": "function", "function": members{"name": call.Name, "arguments": call.Args}})
	}
	rest := members{"tool_calls": calls}
	if r.Reasoning != "" {
		rest["reasoning_content"] = r.Reasoning
	}
	return rest
}

func (chatAPI) envelope(request Request, kind string, choice members) members {
	choice["index"] = 0
	return members{"id": "chatcmpl-1", "object": kind, "created": 1, "model": request.Model, "choices": []members{choice}}
}

func (c chatAPI) last(r Response, request Request, kind string, choice members) members {
	if choice["finish_reason"] = "stop"; len(r.ToolCalls) > 0 {
		choice["finish_reason"] = "tool_calls"
	}
	last := c.envelope(request, kind, choice)
	input, output := r.tokens(request)
	last["usage"] = members{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}
	return last
}

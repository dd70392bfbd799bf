package modeltest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/text/media"
)

// responsesAPI is OpenAI's Responses. It stores nothing.
type responsesAPI struct{}

// sealed begins what passes for encrypted reasoning.
const sealed = "sealed:"

func (a responsesAPI) parse(body gjson.Result, request *Request) error {
	request.Schema = rawOf(body.Get("text.format.schema"))
	for _, tool := range body.Get("tools").Array() {
		request.Tools = append(request.Tools, toolOf(tool, "parameters"))
	}
	reply := func() *Message { // the items of one reply make one message
		if request.Last().Role != "assistant" {
			request.Messages = append(request.Messages, Message{Role: "assistant"})
		}
		return &request.Messages[len(request.Messages)-1]
	}
	items := body.Get("input").Array()
	for i, item := range items {
		var err error
		switch kind, role := item.Get("type").Str, item.Get("role").Str; {
		case kind == "reasoning":
			thought, ours := strings.CutPrefix(item.Get("encrypted_content").Str, sealed)
			if !ours {
				return errors.New("the encrypted content could not be verified")
			} else if i == len(items)-1 || items[i+1].Get("type").Str != "function_call" && items[i+1].Get("role").Str != "assistant" {
				return fmt.Errorf("item %d of type reasoning was provided without its required following item", i)
			}
			reply().Reasoning += thought
		case item.Get("id").Exists():
			return fmt.Errorf("item %d has an id, and items are not stored", i)
		case kind == "function_call":
			m := reply()
			m.ToolCalls = append(m.ToolCalls, ToolCall{item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str})
		case kind == "function_call_output":
			err = a.addInput(request, Message{Role: "tool", ToolCallID: item.Get("call_id").Str}, item.Get("output"))
		case role == "assistant":
			err = request.addContent(reply(), item.Get("content"), "output_text", unknownPart)
		default:
			err = a.addInput(request, Message{Role: role}, item.Get("content"))
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}

func (a responsesAPI) addInput(request *Request, m Message, content gjson.Result) error {
	read := a.readPart
	if m.Role == "system" {
		read = unknownPart
	}
	m.CacheMark = content.Get("@reverse.0.prompt_cache_breakpoint").Exists()
	err := request.addContent(&m, content, "input_text", read)
	request.Messages = append(request.Messages, m)
	return err
}

func (responsesAPI) readPart(part gjson.Result) (File, gjson.Result, error) {
	switch part.Get("type").Str {
	case "input_image":
		return readDataURL(part.Get("image_url"), media.IsPicture)
	case "input_file":
		return readNamedPDF(part)
	default:
		return unknownPart(part)
	}
}

func (responsesAPI) output(r Response, request Request) []members {
	items := []members{}
	if r.Reasoning != "" {
		item := members{"type": "reasoning", "id": fmt.Sprint("rs_", len(request.Messages)), "summary": []members{}}
		if strings.Contains(gjson.GetBytes(request.Body, "include").Raw, "reasoning.encrypted_content") {
			item["encrypted_content"] = sealed + r.Reasoning
		}
		items = append(items, item)
	}
	if r.Text != "" {
		items = append(items, members{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": []members{outputText(r.Text)}})
	}
	for i, call := range r.ToolCalls {
		items = append(items, members{"type": "function_call", "id": fmt.Sprint("fc_", i), "call_id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	return items
}

func outputText(text string) members {
	return members{"type": "output_text", "text": text, "annotations": []members{}}
}

func (a responsesAPI) whole(r Response, request Request) members {
	input, output := r.tokens(request)
	return members{
		"id": "resp_1", "object": "response", "created_at": 1, "model": request.Model, "status": "completed", "error": nil,
		"output": a.output(r, request), "parallel_tool_calls": true, "tool_choice": "auto", "tools": []members{},
		"usage": members{
			"input_tokens": input, "output_tokens": output, "total_tokens": input + output,
			"input_tokens_details": members{"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": members{"reasoning_tokens": 0},
		},
	}
}

func (a responsesAPI) events(r Response, request Request) (text, rest []members) {
	var events []members
	add := func(kind string, at, event members) {
		maps.Copy(event, at)
		event["type"], event["sequence_number"] = "response."+kind, len(events)
		events = append(events, event)
	}
	add("created", nil, members{"response": with(a.whole(Response{}, request), members{"status": "in_progress", "usage": nil})})
	textEnd := len(events)
	for i, item := range a.output(r, request) {
		at, inside := members{"output_index": i}, members{"output_index": i, "item_id": item["id"]}
		switch item["type"] {
		case "message":
			inside["content_index"] = 0
			add("output_item.added", at, members{"item": with(item, members{"status": "in_progress", "content": []members{}})})
			add("content_part.added", inside, members{"part": outputText("")})
			for _, word := range r.words() {
				add("output_text.delta", inside, members{"delta": word, "logprobs": []members{}})
			}
			textEnd = len(events)
		case "function_call":
			add("output_item.added", at, members{"item": with(item, members{"arguments": ""})})
			add("function_call_arguments.delta", inside, members{"delta": item["arguments"]})
		default:
			add("output_item.added", at, members{"item": item})
		}
		add("output_item.done", at, members{"item": item})
	}
	add("completed", nil, members{"response": a.whole(r, request)})
	return slices.Clip(events[:textEnd]), events[textEnd:]
}

func with(object, replaced members) members {
	object = maps.Clone(object)
	maps.Copy(object, replaced)
	return object
}

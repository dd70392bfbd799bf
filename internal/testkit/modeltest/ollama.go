package modeltest

import (
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/text/media"
)

// ollamaAPI is Ollama's own. It answers in one line, which is a valid stream too.
type ollamaAPI struct{}

func (o ollamaAPI) parse(body gjson.Result, request *Request) error {
	if err := (chatAPI{}).parse(body, request); err != nil {
		return err
	}
	request.Schema, request.Stream = rawOf(body.Get("format")), false
	for i, sent := range body.Get("messages").Array() {
		if sent.Get("content").IsArray() {
			return errors.New("cannot unmarshal array into content of type string")
		}
		for _, image := range sent.Get("images").Array() {
			if err := request.addFile(&request.Messages[i], image, o.readImage); err != nil {
				return err
			}
		}
	}
	return nil
}

func (ollamaAPI) readImage(image gjson.Result) (File, gjson.Result, error) {
	file, err := decodeFile("", image.Str, media.IsPicture)
	return file, image, err
}

func (ollamaAPI) whole(r Response, request Request) members {
	var calls []members
	for _, call := range r.ToolCalls {
		calls = append(calls, members{"id": call.ID, "function": members{"name": call.Name, "arguments": json.RawMessage(call.Args)}})
	}
	input, output := r.tokens(request)
	return members{
		"model": request.Model, "done": true, "done_reason": "stop", "prompt_eval_count": input, "eval_count": output,
		"message": members{"role": "assistant", "content": r.Text, "thinking": r.Reasoning, "tool_calls": calls},
	}
}

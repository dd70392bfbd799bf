package modeltest

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// ollamaAPI is Ollama's own. It answers in one line, which is a valid stream too.
type ollamaAPI struct{}

func (ollamaAPI) parse(body gjson.Result, request *Request) error {
	err := chatAPI{}.parse(body, request)
	request.Schema, request.Stream = rawOf(body.Get("format")), false
	return err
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

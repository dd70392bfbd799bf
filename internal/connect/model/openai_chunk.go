package model

import (
	"encoding/json"
	"slices"
)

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
	Usage chatUsage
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

type chatUsage struct {
	Input  int `json:"prompt_tokens"`
	Output int `json:"completion_tokens"`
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
	Name      string
	Arguments json.RawMessage // a string, but an object from some servers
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

func (f functionDelta) text() string {
	var text string
	if json.Unmarshal(f.Arguments, &text) != nil {
		return string(f.Arguments)
	}
	return text
}

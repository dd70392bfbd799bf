package modeltest

import (
	"encoding/json"
	"net/http"
	"slices"
)

// A Request is what a client sent.
type Request struct {
	Path     string
	Model    string
	Messages []Message
	Tools    []Tool
	Schema   json.RawMessage // of response_format
	Stream   bool
	Texts    []string // to embed or rerank
	Query    string   // to rerank for
	Header   http.Header
	Body     []byte
}

// Last returns the request's last message, or an empty one.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// A Message is one entry of a Request's conversation.
type Message struct {
	Role       string
	Content    string
	ToolCalls  []ToolCall `json:"tool_calls"`
	ToolCallID string     `json:"tool_call_id"`
}

// A ToolCall is a call in a Message or a Response.
type ToolCall struct {
	ID   string // may be empty in a Response
	Name string
	Args string // JSON text, sent as it is
}

// UnmarshalJSON reads the wire form.
func (c *ToolCall) UnmarshalJSON(data []byte) error {
	var wire struct {
		ID       string
		Function struct{ Name, Arguments string }
	}
	err := json.Unmarshal(data, &wire)
	*c = ToolCall{ID: wire.ID, Name: wire.Function.Name, Args: wire.Function.Arguments}
	return err
}

// A Tool is one that a Request offers.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

func parseRequest(r *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model, Query     string
		Messages         []Message
		Tools            []struct{ Function Tool }
		Stream           bool
		Input, Documents []string
		Format           struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	err := json.Unmarshal(body, &wire)
	request := Request{
		Path: r.URL.Path, Model: wire.Model, Messages: wire.Messages, Schema: wire.Format.JSONSchema.Schema,
		Stream: wire.Stream, Texts: slices.Concat(wire.Input, wire.Documents), Query: wire.Query, Header: r.Header, Body: body,
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function)
	}
	return request, err
}

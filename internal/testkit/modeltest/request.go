package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// A Request is what a client sent, in one form for all APIs.
type Request struct {
	Path     string
	Model    string
	Messages []Message
	Tools    []Tool
	Schema   json.RawMessage // of the reply
	Stream   bool
	Texts    []string // to embed or rerank
	Query    string   // to rerank for
	Header   http.Header
	Body     []byte // with each file as its String, such as [image/png 1234 bytes]
	Raw      []byte // the body as it was sent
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
	Content    string // with each file as its String
	Files      []File
	Reasoning  string // what the model had thought, if that was sent back
	ToolCalls  []ToolCall
	ToolCallID string
	CacheMark  bool // the provider is asked to cache the request up to here
}

// A ToolCall is a call in a Message or a Response.
type ToolCall struct {
	ID   string // may be empty in a Response
	Name string
	Args string // JSON text, sent as it is
}

// A Tool is one that a Request offers.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

func parseRequest(r *http.Request, data []byte, api api) (Request, error) {
	if !json.Valid(data) {
		return Request{}, errors.New("the body is not JSON")
	}
	body := gjson.ParseBytes(data)
	request := Request{Path: r.URL.Path, Model: body.Get("model").Str, Stream: body.Get("stream").Bool(), Header: r.Header, Body: data, Raw: data}
	if api == nil {
		request.Query = body.Get("query").Str
		for _, text := range slices.Concat(body.Get("input").Array(), body.Get("documents").Array()) {
			request.Texts = append(request.Texts, text.Str)
		}
		return request, nil
	}
	if err := api.parse(body, &request); err != nil {
		return request, err
	}
	return request, checkCalls(request.Messages)
}

// checkCalls holds a history to the rule that all providers have.
func checkCalls(messages []Message) error {
	var awaited []string
	used := map[string]bool{"": true}
	for i, m := range append(slices.Clip(messages), Message{}) {
		switch at := slices.Index(awaited, m.ToolCallID); {
		case m.Role == "tool" && at < 0:
			return fmt.Errorf("message %d is the result of no call before it", i)
		case m.Role == "tool":
			awaited = slices.Delete(awaited, at, at+1)
		case len(awaited) > 0:
			return fmt.Errorf("the call %q is not followed by its result", awaited[0])
		}
		for _, call := range m.ToolCalls {
			if used[call.ID] || !gjson.Parse(call.Args).IsObject() {
				return fmt.Errorf("message %d has a call without an id of its own, or whose arguments are no object", i)
			}
			awaited, used[call.ID] = append(awaited, call.ID), true
		}
	}
	return nil
}

func toolOf(definition gjson.Result, parameters string) Tool {
	return Tool{definition.Get("name").Str, definition.Get("description").Str, rawOf(definition.Get(parameters))}
}

func rawOf(member gjson.Result) json.RawMessage {
	if !member.Exists() {
		return nil
	}
	return json.RawMessage(member.Raw)
}

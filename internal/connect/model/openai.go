package model

import (
	"encoding/json"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/graphrun/graphrun/engine/value"
)

const (
	openAIPath = "chat/completions"

	// langchaingo's clients insist on a key and an address, which an exchange ignores.
	unusedToken = "unused"
	unusedURL   = "http://unused.invalid"
)

// openAIFormat is the Chat Completions API.
type openAIFormat struct{}

func (openAIFormat) path() string { return openAIPath }

// The model's name is patched in, or langchaingo would drop the system message
// of those that it thinks have none.
func (openAIFormat) llm(x *exchange) (llms.Model, error) {
	return openai.New(openai.WithHTTPClient(x), openai.WithToken(unusedToken), openai.WithBaseURL(unusedURL),
		openai.WithModel(unusedToken))
}

func (openAIFormat) arrange(messages []value.Message) []value.Message { return messages }

func (openAIFormat) patch(x *exchange, body object) error {
	body.set("model", x.client.model)
	if x.stream && !x.dialect.noStreamOptions {
		body["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	x.addExtra(body)
	if !x.stream {
		delete(body, "stream_options")
	}
	if limit := x.prompt.MaxTokens; limit > 0 {
		if x.dialect.completionTokens || body["max_completion_tokens"] != nil {
			delete(body, "max_tokens")
			body.set("max_completion_tokens", limit)
		} else {
			body.set("max_tokens", limit)
		}
	}
	if mode := x.schemaMode(); mode == asSchema {
		body.set("response_format", object{"type": encode("json_schema"), "json_schema": encode(object{
			"name": encode("reply"), "schema": x.prompt.Schema, "strict": encode(parseSchema(x.prompt.Schema).closed(true)),
		})})
	} else if mode == asObject {
		body["response_format"] = json.RawMessage(`{"type":"json_object"}`)
	}
	return returnKeepsakes(x, body)
}

// returnKeepsakes gives the server's own messages their members back.
func returnKeepsakes(x *exchange, body object) error {
	var messages []json.RawMessage
	for i, sent := range x.sent {
		keep, ok := x.client.keepsakeOf(sent)
		if !ok {
			continue
		}
		if messages == nil {
			if err := json.Unmarshal(body["messages"], &messages); err != nil {
				return err
			}
		}
		restored, err := keep.restore(messages[i])
		if err != nil {
			return err
		}
		messages[i] = restored
	}
	if messages != nil {
		body.set("messages", messages)
	}
	return nil
}

func (k keepsake) restore(encoded json.RawMessage) (json.RawMessage, error) {
	var message object
	if err := json.Unmarshal(encoded, &message); err != nil {
		return nil, err
	}
	message.overlay(k.Message)
	if len(k.Calls) > 0 && present(message["tool_calls"]) {
		var calls []object
		if err := json.Unmarshal(message["tool_calls"], &calls); err != nil {
			return nil, err
		}
		for i, call := range calls {
			call.overlay(k.Calls[i])
		}
		message.set("tool_calls", calls)
	}
	return message.bytes(), nil
}

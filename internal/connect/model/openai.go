package model

import (
	"context"
	"encoding/json"

	"github.com/tmc/langchaingo/llms"
)

const openAIPath = "chat/completions"

// openAIChat is the llms.Model for OpenAI's Chat Completions API, and for the
// servers that imitate it. Each call makes one request.
type openAIChat struct {
	client  *Client
	dialect dialect
}

func (m openAIChat) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, prompt, options...)
}

func (m openAIChat) GenerateContent(ctx context.Context, contents []llms.MessageContent, options ...llms.CallOption) (_ *llms.ContentResponse, err error) {
	messages := make([]openAIMessage, len(contents))
	for i, content := range contents {
		if messages[i], err = m.message(content); err != nil {
			return nil, err
		}
	}
	reader := openAIReader{request: m.client.newChatRequest(options)}
	if err := m.client.post(ctx, openAIPath, m.body(reader.request, messages), reader.read); err != nil {
		return nil, err
	}
	return reader.response()
}

func (m openAIChat) body(r *chatRequest, messages []openAIMessage) members {
	tools := make([]openAITool, len(r.Tools))
	for i, tool := range r.Tools {
		tools[i] = openAITool{tool.Type, openAIFunction(*tool.Function)}
	}
	body := members{"messages": messages, "tools": tools}
	if !m.dialect.noStreamOptions {
		body["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	r.finishBody(body)
	if r.StreamingFunc == nil {
		delete(body, "stream_options")
	}
	if r.MaxTokens > 0 && (m.dialect.completionTokens || body["max_completion_tokens"] != nil) {
		delete(body, "max_tokens")
		body["max_completion_tokens"] = r.MaxTokens
	} else if r.MaxTokens > 0 {
		body["max_tokens"] = r.MaxTokens
	}
	if r.schema != nil {
		format := members{"name": "reply", "schema": r.schema, "strict": parseSchema(r.schema).closed(true)}
		body["response_format"] = members{"type": "json_schema", "json_schema": format}
	} else if r.JSONMode {
		body["response_format"] = members{"type": "json_object"}
	}
	return body
}

// An openAITool keeps its members in order, since a chat template may copy its JSON into the prompt.
type openAITool struct {
	Type     string         `json:"type"`
	Function openAIFunction `json:"function"`
}

// An openAIFunction is an llms.FunctionDefinition that leaves out an empty description.
type openAIFunction struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Parameters  any    `json:"parameters"`
	Strict      bool   `json:"strict,omitempty"`
}

type openAIMessage struct {
	Role       string           `json:"role"`
	Content    string           `json:"content"`
	ToolCalls  []openAIToolCall `json:"tool_calls,omitempty"`
	ToolCallID string           `json:"tool_call_id,omitempty"`
	openAIExtras
}

type openAIToolCall struct {
	ID       string             `json:"id,omitempty"`
	Type     string             `json:"type"`
	Function *llms.FunctionCall `json:"function"`
	openAIExtras
}

func (m openAIChat) message(content llms.MessageContent) (openAIMessage, error) {
	message := openAIMessage{Role: "user"}
	switch content.Role {
	case llms.ChatMessageTypeSystem, llms.ChatMessageTypeTool:
		message.Role = string(content.Role)
	case llms.ChatMessageTypeAI:
		message.Role = "assistant"
	}
	var data *providerData
	for _, part := range content.Parts {
		switch part := part.(type) {
		case llms.TextContent:
			message.Content += part.Text
		case llms.ToolCall:
			message.ToolCalls = append(message.ToolCalls, openAIToolCall{ID: part.ID, Type: part.Type, Function: part.FunctionCall})
		case llms.ToolCallResponse:
			message.Content, message.ToolCallID = part.Content, part.ToolCallID
		case providerPart:
			data = m.client.decodeProviderData(part)
		default:
			return message, unsupportedPart(part)
		}
	}
	// Gemini and DeepSeek reject a tool call that has none of their data, such as
	// one that another model made before a fallback. They accept these placeholders.
	switch provider := m.client.provider.name; {
	case data != nil:
		message.openAIExtras = data.Message
		for i := range message.ToolCalls {
			message.ToolCalls[i].openAIExtras = data.Calls[i]
		}
	case len(message.ToolCalls) > 0 && provider == providerGemini:
		message.ToolCalls[0].ExtraContent = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
	case len(message.ToolCalls) > 0 && provider == providerDeepSeek:
		message.ReasoningContent = new("")
	}
	return message, nil
}

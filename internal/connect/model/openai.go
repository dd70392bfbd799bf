package model

import (
	"context"
	"encoding/json"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
)

const openAIPath = "chat/completions"

// sendChat speaks OpenAI's Chat Completions API, which many servers imitate.
func (s server) sendChat(ctx context.Context, r *chatRequest) error {
	reader := openAIReader{request: r}
	if err := s.post(ctx, openAIPath, s.chatBody(r), reader.read); err != nil {
		return err
	}
	return reader.finish()
}

func (s server) chatBody(r *chatRequest) members {
	messages := make([]openAIMessage, len(r.messages))
	for i := range r.messages {
		messages[i] = s.chatMessage(&r.messages[i], len(r.Tools) > 0)
	}
	body := members{"messages": messages, "tools": openAITools(r.Tools)}
	if !s.dialect.noStreamOptions {
		body["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	r.finishBody(body, s.extra, r.ToolChoice)
	if !r.streams() {
		delete(body, "stream_options")
	}
	if r.MaxTokens > 0 && (s.dialect.completionTokens || body["max_completion_tokens"] != nil) {
		delete(body, "max_tokens")
		body["max_completion_tokens"] = r.MaxTokens
	} else if r.MaxTokens > 0 {
		body["max_tokens"] = r.MaxTokens
	}
	if r.schema != nil {
		body["response_format"] = members{"type": "json_schema", "json_schema": namedSchema(r.schema)}
	} else if r.JSONMode {
		body["response_format"] = members{"type": "json_object"}
	}
	return body
}

func namedSchema(schema json.RawMessage) members {
	return members{"name": "reply", "schema": schema, "strict": parseSchema(schema).closed(true)}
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

func openAITools(tools []llms.Tool) []openAITool {
	list := make([]openAITool, len(tools))
	for i, tool := range tools {
		list[i] = openAITool{tool.Type, openAIFunction(*tool.Function)}
	}
	return list
}

type openAIMessage struct {
	Role       string           `json:"role"`
	Content    any              `json:"content"` // text, or a list of parts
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

func (s server) chatFile(f filePart) members {
	if f.isPDF() && s.dialect.pdfs != pdfAsImage {
		return members{"type": "file", "file": members{"filename": f.pdfName(), "file_data": f.String()}}
	}
	return members{"type": "image_url", "image_url": members{"url": f.String()}}
}

func (s server) chatMessage(m *message, withTools bool) openAIMessage {
	sent := openAIMessage{Role: m.role, Content: &m.text, ToolCallID: m.result.ToolCallID, openAIExtras: m.data.Message}
	if m.content != nil {
		sent.Content = mapParts(m.content, func(text string) members { return members{"type": "text", "text": text} }, s.chatFile)
	}
	for i, call := range m.calls {
		sent.ToolCalls = append(sent.ToolCalls, openAIToolCall{call.ID, call.Type, call.FunctionCall, m.data.Calls[i]})
	}
	// Gemini and DeepSeek reject a message that has none of their data, such as one
	// that a node or another model wrote. They accept these placeholders.
	if s.provider.name == providerGemini && len(m.calls) > 0 && sent.ToolCalls[0].ExtraContent == nil {
		sent.ToolCalls[0].ExtraContent = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
	}
	if s.dialect.needsReasoning && m.role == value.RoleAssistant && (withTools || len(m.calls) > 0) && sent.ReasoningContent == nil {
		sent.ReasoningContent = new("")
	}
	return sent
}

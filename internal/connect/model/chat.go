package model

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
)

// Keys for what langchaingo's options and responses have no field for.
const (
	schemaKey       = "graphrun:schema"        // in CallOptions.Metadata: the reply's JSON Schema
	stableKey       = "graphrun:stable"        // there too: history.stable
	providerDataKey = "graphrun:provider_data" // in GenerationInfo: the reply's ProviderData
	cacheWriteKey   = "graphrun:cache_write"   // there too: the input tokens that were written to the cache
)

// A server is where a client's requests go, and the dialect that they are written in.
type server struct {
	*Client
	dialect         dialect
	mayLoseMessages func() bool
}

// A builtIn is the llms.Model for one of the APIs that this package speaks. Each call makes one request.
type builtIn struct {
	server server
	send   func(context.Context, *chatRequest) error
}

func (m builtIn) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, prompt, options...)
}

// GenerateContent returns a response beside an error too, if the server had begun to answer, since that is paid for.
func (m builtIn) GenerateContent(ctx context.Context, contents []llms.MessageContent, options ...llms.CallOption) (_ *llms.ContentResponse, err error) {
	r := &chatRequest{server: m.server, messages: make([]message, len(contents))}
	r.Temperature = math.NaN() // not set; 0 is a temperature
	for _, option := range options {
		option(&r.CallOptions)
	}
	r.schema, _ = r.Metadata[schemaKey].(json.RawMessage)
	r.stable, _ = r.Metadata[stableKey].(int)
	for i, content := range contents {
		if r.messages[i], err = m.server.messageOf(content); err != nil {
			return nil, err
		}
	}
	if err = m.send(ctx, r); err != nil && len(r.text) == 0 && r.tokens == (tokenCounts{}) && !asFailure(err).answered {
		return nil, err
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{{
		Content: string(r.text), ToolCalls: r.calls, StopReason: r.stopReason,
		GenerationInfo: map[string]any{
			"PromptTokens": r.tokens.input, "PromptCachedTokens": r.tokens.cached, "CompletionTokens": r.tokens.output,
			cacheWriteKey: r.tokens.cacheWrite, providerDataKey: m.server.encodeProviderData(r.data),
		},
	}}}, err
}

// A chatRequest is one call of GenerateContent, and its reply so far. It holds
// what is the same in every API.
type chatRequest struct {
	// Of these, Tools, ToolChoice, Temperature, MaxTokens, JSONMode and StreamingFunc are obeyed.
	llms.CallOptions
	server   server
	messages []message
	stable   int
	schema   json.RawMessage

	text       []byte
	calls      []llms.ToolCall
	stopReason string
	tokens     tokenCounts
	data       providerData
}

// A message is an llms.MessageContent, with its parts sorted out.
type message struct {
	role, text string
	content    []llms.ContentPart // its texts and files, if it has files
	calls      []llms.ToolCall
	result     llms.ToolCallResponse // in a tool's message
	data       providerData
}

func (s server) messageOf(content llms.MessageContent) (message, error) {
	m := message{role: value.RoleUser}
	switch content.Role {
	case llms.ChatMessageTypeSystem:
		m.role = value.RoleSystem
	case llms.ChatMessageTypeTool:
		m.role = value.RoleTool
	case llms.ChatMessageTypeAI:
		m.role = value.RoleAssistant
	}
	for _, part := range content.Parts {
		switch part := part.(type) {
		case llms.TextContent:
			m.text += part.Text
		case filePart:
			m.content = content.Parts
		case llms.ToolCall:
			m.calls = append(m.calls, part)
		case llms.ToolCallResponse:
			m.text, m.result = part.Content, part
		case providerPart:
			if !s.dialect.noReasoning {
				m.data = s.decodeProviderData(part)
			}
		default:
			return m, failf("a message has a part of type %T, which cannot be sent", part)
		}
	}
	return m, nil
}

// finishBody adds what all APIs name alike. The members of extra replace the
// body's, and the call's options replace those.
func (r *chatRequest) finishBody(body members, extra object, toolChoice any) {
	body["model"] = r.server.model
	if len(r.Tools) == 0 {
		delete(body, "tools")
	}
	body.overlay(extra)
	if toolChoice != nil {
		body["tool_choice"] = toolChoice
	}
	if body["tools"] == nil { // servers reject these without tools
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
	}
	if r.hasTemperature() {
		body["temperature"] = r.Temperature
	}
	if r.streams() {
		body["stream"] = true
	}
}

func (r *chatRequest) hasTemperature() bool {
	return !math.IsNaN(r.Temperature) && !r.server.dialect.noTemperature
}

func (r *chatRequest) streams() bool { return r.StreamingFunc != nil || r.server.dialect.alwaysStream }

// chosenTool returns the name of the one tool that must be called, or "".
func (r *chatRequest) chosenTool() string {
	if choice, named := r.ToolChoice.(llms.ToolChoice); named && choice.Function != nil {
		return choice.Function.Name
	}
	return ""
}

// streamText adds a piece to the reply's text, and passes it to StreamingFunc.
func (r *chatRequest) streamText(ctx context.Context, piece string) error {
	start := len(r.text)
	r.text = append(r.text, piece...)
	if r.StreamingFunc == nil || piece == "" {
		return nil
	}
	return r.StreamingFunc(ctx, slices.Clip(r.text[start:]))
}

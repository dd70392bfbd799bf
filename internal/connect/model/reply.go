package model

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// toReply checks a response and makes one message of all its choices, because
// langchaingo's Anthropic client returns each block as a choice, with the usage repeated.
func toReply(model string, prompt modelapi.Prompt, response *llms.ContentResponse, text *reasoningFilter) (modelapi.Reply, error) {
	reply := modelapi.Reply{Model: model, Message: value.Message{Role: value.RoleAssistant}}
	var calls []llms.ToolCall
	var content strings.Builder
	for _, choice := range cmp.Or(response, &llms.ContentResponse{}).Choices {
		if err := checkStop(choice.StopReason); err != nil {
			return modelapi.Reply{}, err
		}
		content.WriteString(choice.Content)
		calls = append(calls, choice.ToolCalls...)
		info := choice.GenerationInfo
		reply.Message.ProviderData, _ = info[providerDataKey].(string)
		reply.InputTokens = max(reply.InputTokens, count(info, "PromptTokens", "InputTokens", "input_tokens"))
		reply.OutputTokens = max(reply.OutputTokens, count(info, "CompletionTokens", "OutputTokens", "output_tokens"))
	}
	if !text.written {
		text.write(dropUnopenedReasoning(content.String()))
	}
	reply.Message.Content = text.finish()
	var err error
	if reply.Message.ToolCalls, err = toToolCalls(calls, prompt.Messages); err != nil {
		return modelapi.Reply{}, err
	}
	if reply.Message.Content == "" && len(calls) == 0 {
		return modelapi.Reply{}, failf("the reply is empty")
	}
	if prompt.Schema != nil && len(calls) == 0 {
		reply.Message.Content = findJSON(reply.Message.Content, prompt.Schema)
	}
	return reply, nil
}

// count returns the first of keys that info has. Each client has its own name for a token count.
func count(info map[string]any, keys ...string) int {
	for _, key := range keys {
		switch n := info[key].(type) {
		case int:
			return n
		case int32:
			return int(n)
		}
	}
	return 0
}

// checkStop fails for a reply that did not end normally. It knows the stop reasons of
// OpenAI, Anthropic, Gemini, DeepSeek and vLLM.
func checkStop(reason string) error {
	switch {
	case mentions(reason, "context_window", "model_length"):
		return &failure{problem: "the reply was cut off at the end of the context window", quote: reason}
	case mentions(reason, "length", "max_tokens", "maxtokens"):
		return &failure{problem: "the reply was cut off by its length limit", hint: "raise max_tokens, or trim the prompt if it fills the context"}
	case mentions(reason, "content_filter", "refusal", "safety", "recitation", "prohibited", "blocklist", "sensitive"):
		return refused(reason)
	case mentions(reason, "error", "failed", "abort", "insufficient_system_resource", "malformed", "pause_turn"):
		f := cutOff()
		f.quote = reason
		return f
	}
	return nil
}

func refused(why string) *failure {
	return &failure{problem: "the model refused to answer", quote: why}
}

// toToolCalls gives each call an id that no other in the conversation has.
func toToolCalls(calls []llms.ToolCall, conversation []value.Message) ([]value.ToolCall, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	taken := map[string]bool{"": true}
	for _, m := range conversation {
		for _, call := range m.ToolCalls {
			taken[call.ID] = true
		}
	}
	result := make([]value.ToolCall, len(calls))
	for i, call := range calls {
		if call.FunctionCall == nil || call.FunctionCall.Name == "" {
			return nil, failf("the reply has a tool call without a name")
		}
		if taken[call.ID] {
			call.ID = "call_" + rand.Text()
		}
		taken[call.ID] = true
		result[i] = value.ToolCall{ID: call.ID, Name: call.FunctionCall.Name, Args: parseArguments(call.FunctionCall.Arguments)}
	}
	return result, nil
}

// parseArguments always returns an object. It also reads one that was encoded twice.
func parseArguments(text string) map[string]any {
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		return map[string]any{}
	}
	parsed, _ := value.ParseJSON(text) // what is not an object is malformed
	if twice, ok := parsed.(string); ok {
		parsed, _ = value.ParseJSON(twice)
	}
	if args, ok := parsed.(map[string]any); ok {
		return args
	}
	return map[string]any{toolcall.MalformedArgs: strings.ToValidUTF8(text, "\uFFFD")}
}

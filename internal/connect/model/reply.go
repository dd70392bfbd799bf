package model

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

// toReply checks a response and makes one message of all its choices, because
// langchaingo's Anthropic client returns each block as a choice.
func toReply(prompt modelapi.Prompt, response *llms.ContentResponse, text *reasoningFilter) (m value.Message, err error) {
	m.Role = value.RoleAssistant
	var calls []llms.ToolCall
	var content strings.Builder
	for _, choice := range response.Choices {
		if err := checkStop(choice.StopReason); err != nil {
			return m, err
		}
		content.WriteString(choice.Content)
		calls = append(calls, choice.ToolCalls...)
		m.ProviderData, _ = choice.GenerationInfo[providerDataKey].(string)
	}
	if m.ToolCalls, err = toToolCalls(calls, prompt); err == nil {
		m.ToolCalls, err = obeyChoice(prompt, m.ToolCalls)
	}
	if err != nil {
		return m, err
	}
	if !text.written {
		text.write(dropUnopenedReasoning(content.String()))
	}
	switch m.Content = text.finish(); {
	case len(m.ToolCalls) > 0:
	case m.Content == "":
		return m, &failure{problem: modelapi.ErrEmptyReply.Error(), cause: modelapi.ErrEmptyReply}
	case prompt.Schema != nil:
		m.Content = repairTypes(findJSON(m.Content, prompt.Schema), prompt.Schema)
	}
	return m, nil
}

// checkStop fails for a reply that did not end normally. It knows the stop reasons of
// OpenAI, Anthropic, Gemini, DeepSeek and vLLM.
func checkStop(reason string) error {
	switch {
	case mentions(reason, "context_window", "model_length"):
		return &failure{problem: "the reply was cut off at the end of the context window", quote: reason}
	case mentions(reason, "length", "max_tokens", "maxtokens", "max_output_tokens"):
		return &failure{
			problem: "the reply was cut off by its length limit", tooLong: true,
			hint: "raise max_tokens, which covers a model's thinking too, or trim the prompt if it fills the context",
		}
	case mentions(reason, "content_filter", "refusal", "safety", "recitation", "prohibited", "blocklist", "sensitive"):
		return refused(reason)
	case mentions(reason, "error", "failed", "abort", "insufficient_system_resource", "malformed", "pause_turn", "incomplete", "cancelled", "in_progress", "queued"):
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
func toToolCalls(calls []llms.ToolCall, prompt modelapi.Prompt) ([]value.ToolCall, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	taken := map[string]bool{"": true}
	for _, m := range prompt.Messages {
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
		name, arguments := call.FunctionCall.Name, call.FunctionCall.Arguments
		if at := slices.IndexFunc(prompt.Tools, func(tool modelapi.ToolSpec) bool { return tool.Name == name }); at >= 0 {
			arguments = repairTypes(arguments, parametersOf(prompt.Tools[at]))
		}
		result[i] = value.ToolCall{ID: call.ID, Name: name, Args: parseArguments(arguments)}
	}
	return result, nil
}

// parseArguments always returns an object. It also reads one that was encoded twice.
func parseArguments(text string) map[string]any {
	if text = strings.TrimSpace(text); text == "" || text == "null" {
		return map[string]any{}
	}
	parsed, _ := value.ParseJSON(repairSyntax(text)) // what is not an object is malformed
	if twice, ok := parsed.(string); ok {
		parsed, _ = value.ParseJSON(repairSyntax(twice))
	}
	if args, ok := parsed.(map[string]any); ok {
		return args
	}
	return map[string]any{toolcall.MalformedArgs: strings.ToValidUTF8(text, "\uFFFD")}
}

package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// Ollama has no tool_choice, Claude's newest models refuse a forced one, and some
// servers ignore it. These are asked for the call as structured output instead.

// forces reports whether the reply must be a tool call.
func forces(p modelapi.Prompt) bool {
	return len(p.Tools) > 0 && p.ToolChoice != "" && p.ToolChoice != modelapi.ChooseAuto && p.ToolChoice != modelapi.ChooseNone
}

// allows reports whether the prompt's choice lets the model call a tool.
func allows(p modelapi.Prompt, tool string) bool {
	return p.ToolChoice != modelapi.ChooseNone && (!forces(p) || p.ToolChoice == modelapi.ChooseRequired || p.ToolChoice == tool)
}

// toolChoiceOf returns a choice as langchaingo spells it.
func toolChoiceOf(p modelapi.Prompt) any {
	if forces(p) && p.ToolChoice != modelapi.ChooseRequired {
		return llms.ToolChoice{Type: "function", Function: &llms.FunctionReference{Name: p.ToolChoice}}
	}
	return p.ToolChoice
}

// obeyChoice leaves out the calls that the prompt does not allow, and fails if it needs one and none is left.
func obeyChoice(p modelapi.Prompt, calls []value.ToolCall) ([]value.ToolCall, error) {
	calls = slices.DeleteFunc(calls, func(call value.ToolCall) bool { return !allows(p, call.Name) })
	if forces(p) && len(calls) == 0 {
		return nil, &failure{problem: "the reply has no call of a tool that tool_choice allows", ignoredChoice: true, answered: true}
	}
	return calls, nil
}

// choiceSchema describes one call of an allowed tool. It is built as text, so that the name comes before the arguments.
func choiceSchema(p modelapi.Prompt) json.RawMessage {
	const call = `{"type":"object","description":%s,"properties":{"name":{"type":"string","enum":[%s]},"arguments":%s},` +
		`"required":["name","arguments"],"additionalProperties":false}`
	var calls []string
	for _, tool := range p.Tools {
		if allows(p, tool.Name) {
			calls = append(calls, fmt.Sprintf(call, encode("A call of a tool. "+tool.Description), encode(tool.Name), parametersOf(tool)))
		}
	}
	if len(calls) == 1 {
		return json.RawMessage(calls[0])
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(calls, ",") + `]}`)
}

// chooseInJSON asks for a tool call as structured output.
func (a adapter) chooseInJSON(ctx context.Context, p modelapi.Prompt) (modelapi.Reply, error) {
	asked := p
	asked.Schema, asked.Tools, asked.ToolChoice = choiceSchema(p), nil, ""
	reply, err := a.generate(ctx, asked, &reasoningFilter{})
	if err != nil {
		return reply, err
	}
	var calls []value.ToolCall
	if chosen := gjson.Parse(reply.Message.Content); chosen.IsObject() && chosen.Get("name").Str != "" {
		calls, err = toToolCalls([]llms.ToolCall{functionCall("", chosen.Get("name").Str, chosen.Get("arguments").Raw)}, p)
	}
	if err == nil {
		calls, err = obeyChoice(p, calls)
	}
	reply.Message = value.Message{Role: value.RoleAssistant, ToolCalls: calls}
	return reply, err
}

package model

import (
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/connect/toolcall"
)

func callDeltas(parts ...string) step {
	events := []string{openAIWire.text("Looking.")}
	for _, part := range parts {
		events = append(events, delta(`{"tool_calls":[`+part+`]}`))
	}
	return stream(append(events, openAIWire.end("tool_calls"))...)
}

func TestParallelCallsAreAssembled(t *testing.T) {
	const (
		first  = `"function":{"name":"f","arguments":"{\"n\":9007199254740993}"}}`
		second = `"function":{"name":"f","arguments":"{\"city\":\"北京\"}"}}`
	)
	for name, test := range map[string]struct {
		wire   wire
		answer step
	}{
		"interleaved": {openAIWire, callDeltas(
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\":"}}`,
			`{"index":1,"id":"b","function":{"name":"f","arguments":""}}`,
			`{"index":0,"type":"function","function":{"arguments":"9007199254740993}"}}`,
			`{"index":1,"id":"b","function":{"name":"f","arguments":"{\"city\":\"北京\"}"}}`)},
		"no index":       {openAIWire, callDeltas(`{"id":"a",`+first, `{"id":"b",`+second)},
		"always index 0": {openAIWire, callDeltas(`{"index":0,"id":"a",`+first, `{"index":0,"id":"b",`+second)},
		"no ids":         {openAIWire, callDeltas(`{`+first, `{`+second)},
		"the same id":    {openAIWire, callDeltas(`{"index":0,"id":"a",`+first, `{"index":1,"id":"a",`+second)},
		"out of order":   {openAIWire, callDeltas(`{"index":1,"id":"b",`+second, `{"index":0,"id":"a",`+first)},
		"no ids, and a name before its arguments": {openAIWire, callDeltas(`{`+first,
			`{"function":{"name":"f","arguments":""}}`, `{"function":{"arguments":"{\"city\":\"北京\"}"}}`, `{"function":{"name":"f"}}`)},
		"an id from the last turn, and arguments as an object": {openAIWire, whole(`{"choices":[{"message":{"content":"Looking.",
			"tool_calls":[{"id":"old",` + first + `,{"function":{"name":"f","arguments":{"city":"北京"}}}]}}],
			"usage":{"prompt_tokens":7,"completion_tokens":3}}`)},
		"anthropic, whole": {anthropicWire, whole(`{"content":[{"type":"text","text":"Looking."},{"type":"new_kind"},
			{"type":"tool_use","id":"a","name":"f","input":{"n":9007199254740993}},
			{"type":"tool_use","id":"b","name":"f","input":{"city":"北京"}}],
			"stop_reason":"tool_use","usage":{"input_tokens":7,"output_tokens":3}}`)},
		"anthropic, streamed": {anthropicWire, stream(anthropicWire.text("Looking."), `{"type":"ping"}`,
			blockStart(1, `{"type":"tool_use","id":"a","name":"f","input":{}}`),
			blockDelta(1, `{"partial_json":"{\"n\":"}`), blockDelta(1, `{"partial_json":"9007199254740993}"}`),
			blockStart(2, `{"type":"tool_use","id":"b","name":"f","input":{}}`),
			blockDelta(2, `{"partial_json":"{\"city\":\"北京\"}"}`), anthropicWire.end("tool_use"))},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := test.wire.serve(t, test.answer)
			prompt := ask("hi")
			prompt.Messages = append(prompt.Messages, value.Message{Role: "assistant", ToolCalls: []value.ToolCall{{ID: "old", Name: "f"}}})
			reply, shown, err := generateStreamed(t, c, prompt)
			if err != nil {
				t.Fatal(err)
			}
			ids, got := map[string]bool{"": true, "old": true}, []any{shown, reply.InputTokens, reply.OutputTokens}
			for _, call := range reply.Message.ToolCalls {
				ids[call.ID] = true
				got = append(got, call.Name+value.JSON(call.Args))
			}
			wantEqual(t, got, []any{"Looking.", 7, 3, `f{"n":9007199254740993}`, `f{"city":"北京"}`})
			wantEqual(t, len(ids), 4)
		})
	}
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for text, want := range map[string]map[string]any{
		"":                {},
		"null":            {},
		`"{\"a\":\"b\"}"`: {"a": "b"},
		`{"a":`:           {toolcall.MalformedArgs: `{"a":`},
		`[1]`:             {toolcall.MalformedArgs: `[1]`},
	} {
		wantEqual(t, parseArguments(text), want)
	}
}

func TestTheOldFunctionCallForm(t *testing.T) {
	c, _ := openAIWire.serve(t,
		whole(`{"choices":[{"message":{"function_call":{"name":"f","arguments":"{}"}},"finish_reason":"function_call"}]}`),
		whole(`{"choices":[{"message":{},"finish_reason":"function_call"}]}`),
		callDeltas(`{"id":"a","function":{"arguments":"{}"}}`))
	wantEqual(t, generate(t, c, ask("hi")).Message.ToolCalls[0].Name, "f")
	for _, want := range []string{"empty", "without a name"} {
		_, err := c.Generate(t.Context(), ask("hi"), nil)
		wantError(t, err, want)
	}
}

func TestAnthropicGetsTheWholeConversation(t *testing.T) {
	c, s := anthropicWire.serve(t, anthropicWire.says("ok"))
	generate(t, c, modelapi.Prompt{Messages: []value.Message{
		{Role: "system", Content: "One."},
		{Role: "assistant", Content: "Looking.", ToolCalls: []value.ToolCall{
			{ID: "functions.f:0", Name: "f", Args: parseArguments(`{"n":9007199254740993}`)}, {ID: "b", Name: "g"},
		}},
		{Role: "tool", ToolCallID: "functions.f:0", Content: "sun"},
		{Role: "tool", ToolCallID: "b", Content: "rain"},
		{Role: "system", Content: "Two."},
		{Role: "user", Content: " "},
		{Role: "assistant", Content: "Done."},
	}})
	wantJSON(t, s.last().body["system"], `[{"type":"text","text":"One.\n\nTwo.","cache_control":{"type":"ephemeral"}}]`)
	wantJSON(t, s.last().body["messages"], `[
		{"role":"user","content":[{"type":"text","text":"Begin."}]},
		{"role":"assistant","content":[{"type":"text","text":"Looking."},
			{"type":"tool_use","id":"d5f5fa73b","name":"f","input":{"n":9007199254740993}},
			{"type":"tool_use","id":"b","name":"g","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"d5f5fa73b","content":"sun"},
			{"type":"tool_result","tool_use_id":"b","content":"rain"}]},
		{"role":"assistant","content":[{"type":"text","text":"Done.","cache_control":{"type":"ephemeral"}}]},
		{"role":"user","content":[{"type":"text","text":"Continue."}]}]`)
}

func TestReasoningGoesBackOnlyToItsServer(t *testing.T) {
	const (
		call     = `{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`
		signed   = `"extra_content":{"google":{"thought_signature":"SIGNED"}}`
		thinking = `{"type":"thinking","thinking":"Hm, so","signature":"SIGNED"},{"type":"redacted_thinking","data":"x"},`
		toolUse  = `{"type":"tool_use","id":"a","name":"f","input":{}}`
	)
	called := delta(`{"tool_calls":[` + call + `}]}`)
	for name, test := range map[string]struct {
		wire   wire
		answer step
		want   string
	}{
		"DeepSeek": {
			openAIWire, stream(delta(`{"reasoning_content":"SIG"}`), delta(`{"reasoning_content":"NED"}`), called, "[DONE]"),
			`"content":"","reasoning_content":"SIGNED","tool_calls":[` + call + `}]`,
		},
		"vLLM": {
			openAIWire, stream(delta(`{"reasoning":"SIG"}`), delta(`{"reasoning":"NED"}`), called, "[DONE]"),
			`"content":"","reasoning":"SIGNED","tool_calls":[` + call + `}]`,
		},
		"Gemini": {
			openAIWire, stream(delta(`{"tool_calls":[`+call+`,`+signed+`}]}`), "[DONE]"),
			`"content":"","tool_calls":[` + call + `,` + signed + `}]`,
		},
		"OpenRouter": {
			openAIWire, stream(delta(`{"reasoning":"Hm","reasoning_details":[{"type":"reasoning.text","text":"Hm","index":0}]}`),
				delta(`{"reasoning_details":[{"type":"reasoning.text","text":", so","signature":"SIGNED","index":0}]}`), called, "[DONE]"),
			`"content":"","tool_calls":[` + call + `}],
				"reasoning_details":[{"type":"reasoning.text","text":"Hm, so","signature":"SIGNED","index":0}]`,
		},
		"Anthropic, whole": {
			anthropicWire, whole(`{"content":[` + thinking + toolUse + `],"stop_reason":"tool_use"}`),
			`"content":[` + thinking + toolUse + `]`,
		},
		"Anthropic, between its calls": {
			anthropicWire, whole(`{"content":[` + toolUse + `,` + thinking + strings.Replace(toolUse, `"a"`, `"b"`, 1) + `],"stop_reason":"tool_use"}`),
			`"content":[` + toolUse + `,` + thinking + strings.Replace(toolUse, `"a"`, `"b"`, 1) + `]`,
		},
		"Anthropic, streamed": {
			anthropicWire, stream(blockStart(0, `{"type":"thinking","thinking":""}`), blockDelta(0, `{"thinking":"Hm, so"}`),
				blockDelta(0, `{"signature":"SIGNED"}`), blockStart(1, `{"type":"redacted_thinking","data":"x"}`),
				blockStart(2, toolUse), anthropicWire.end("tool_use")),
			`"content":[` + thinking + toolUse + `]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, s := test.wire.serve(t, test.answer, test.wire.says("ok"))
			prompt := ask("hi")
			reply, shown, err := generateStreamed(t, c, prompt)
			if err != nil || shown+reply.Message.Content != "" {
				t.Fatalf("showed %q, replied %q, error %v", shown, reply.Message.Content, err)
			}
			prompt.Messages = append(prompt.Messages, reply.Message, value.Message{Role: "tool", ToolCallID: "a", Content: "sun"})
			generate(t, c, prompt)
			wantJSON(t, sentMessage(t, s, 1), `{"role":"assistant",`+test.want+`}`)

			other, s := test.wire.serve(t, test.wire.says("ok"))
			generate(t, other, prompt)
			if sent := string(sentMessage(t, s, 1)); strings.Contains(sent, "SIGNED") {
				t.Errorf("another server was sent %s", sent)
			}
		})
	}
}

func TestAnotherModelsCallGetsThePlaceholderThatAProviderRequires(t *testing.T) {
	prompt := ask("hi")
	prompt.Messages = append(prompt.Messages, value.Message{Role: "assistant", ToolCalls: []value.ToolCall{{ID: "a", Name: "f"}}})
	for model, want := range map[string]string{"gemini/m": "skip_thought_signature_validator", "deepseek/m": `"reasoning_content":""`} {
		s := play(t, openAIWire.says("ok"))
		generate(t, connect(t, s.URL, Config{Model: model}), prompt)
		if sent := string(sentMessage(t, s, 1)); !strings.Contains(sent, want) {
			t.Errorf("%s was sent %s", model, sent)
		}
	}
}

// Threads hold this text, so it must be written and read the same by every release.
func TestProviderDataKeepsItsStoredForm(t *testing.T) {
	const (
		extras = `"extra_content":{"a":1},"reasoning_content":"Hm","reasoning_details":[{"type":"x"}]`
		calls  = `"tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":{"b":2}}]`
		signed = `{"signature":"S","thinking":"Hm","type":"thinking"}`
	)
	c, s := openAIWire.serve(t, whole(`{"choices":[{"message":{`+extras+`,`+calls+`}}]}`))
	wantEqual(t, generate(t, c, ask("hi")).Message.ProviderData,
		`{"origin":"openai@`+s.Listener.Addr().String()+`","message":{`+extras+`},"calls":{"0":{"extra_content":{"b":2}}}}`)

	c, s = anthropicWire.serve(t, whole(`{"content":[`+signed+`,{"type":"text","text":"ok"}]}`))
	wantEqual(t, generate(t, c, ask("hi")).Message.ProviderData,
		`{"origin":"anthropic@`+s.Listener.Addr().String()+`","layout":[{"reasoning":`+signed+`},{"length":2}],"text":2044517703,"request":1379820761}`)
}

func TestAToolWithoutADescriptionIsSentWithout(t *testing.T) {
	c, s := openAIWire.serve(t, openAIWire.says("ok"))
	prompt := ask("hi")
	prompt.Tools = []modelapi.ToolSpec{{Name: "f"}}
	generate(t, c, prompt)
	wantJSON(t, s.last().body["tools"], `[{"type":"function","function":{"name":"f","parameters":{"type":"object","properties":{}}}}]`)
}

func sentMessage(t *testing.T, s *script, index int) []byte {
	t.Helper()
	var messages []object
	if err := decodeJSON(s.last().body["messages"], &messages); err != nil {
		t.Fatal(err)
	}
	return messages[index].bytes()
}

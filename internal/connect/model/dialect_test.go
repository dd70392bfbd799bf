package model

import (
	"strings"
	"testing"
	"time"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func TestTheAddressDecidesTheAPI(t *testing.T) {
	for _, test := range []struct {
		config Config
		want   api
	}{
		{Config{Model: "openai/m"}, responsesAPI},
		{Config{Model: "openai/m", BaseURL: "https://eu.api.openai.com/v1"}, responsesAPI},
		{Config{Model: "azure/m", BaseURL: "https://mine.openai.azure.com"}, responsesAPI},
		{Config{Model: "azure/m", BaseURL: "https://mine.openai.azure.com/openai/deployments/m?api-version=1"}, chatAPI},
		{Config{Model: "openai/m", API: "chat"}, chatAPI},
		{Config{Model: "openai/m", Extra: map[string]any{"seed": 1}}, chatAPI},
		{Config{Model: "openai/m", BaseURL: "http://localhost:8080/v1"}, chatAPI},
		{Config{Model: "openai/m", BaseURL: "http://localhost:8080/v1", API: "responses"}, responsesAPI},
		{Config{Model: "openrouter/openai/m"}, chatAPI},
		{Config{Model: "anthropic/m"}, messagesAPI},
		{Config{Model: "ollama/m"}, ollamaAPI},
		{Config{Model: "openai/m", BaseURL: "http://localhost:11434/v1"}, ollamaAPI},
		{Config{Model: "ollama/m", API: "chat"}, chatAPI},
	} {
		if got := connect(t, test.config.BaseURL, test.config).dialect.Load().api; got != test.want {
			t.Errorf("%s at %q with api %q speaks %s, want %s", test.config.Model, test.config.BaseURL, test.config.API, got, test.want)
		}
	}
}

func paths(s *script) (list []string) {
	for _, request := range s.requests() {
		list = append(list, request.URL.Path)
	}
	return list
}

func TestAnErrorCanAskForResponses(t *testing.T) {
	asks := rejection(400, "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.")
	c, s := openAIWire.serve(t, asks, responsesWire.says("ok"))
	generate(t, c, withTools(ask("hi"), "f"))
	generate(t, c, ask("hi"))
	wantEqual(t, paths(s), []string{"/chat/completions", "/responses", "/responses"})

	s = play(t, asks)
	_, err := connect(t, s.URL, Config{API: "chat"}).Generate(t.Context(), ask("hi"), nil)
	wantError(t, err, "Please use /v1/responses")
	wantEqual(t, len(s.requests()), 1)
}

func TestAServerWithoutResponsesGetsChat(t *testing.T) {
	c, s := openAIWire.serve(t, rejection(404, "Resource not found"), openAIWire.says("ok"))
	c.dialect.Store(&dialect{api: responsesAPI}) // as at Azure
	generate(t, c, ask("hi"))
	wantEqual(t, paths(s), []string{"/responses", "/chat/completions"})
}

func TestAComplaintChangesTheRequest(t *testing.T) {
	prompt := withTools(ask("hi"), "f")
	prompt.Temperature = new(0.5)
	prompt.Messages = append(prompt.Messages, value.Message{Role: "assistant", Content: "Hello."}, ask("And?").Messages[0])
	for complaint, test := range map[string]struct {
		wire        wire
		gone, added string
	}{
		"parameter.enable_thinking must be set to false for non-streaming calls":         {openAIWire, "", `"stream":true`},
		"The reasoning_content in the thinking mode must be passed back to the API.":     {openAIWire, "", `"reasoning_content":""`},
		"Unsupported parameter: 'temperature' is not supported with this model.":         {responsesWire, `"temperature"`, ""},
		"Encrypted content is not supported with this model.":                            {responsesWire, `"include"`, ""},
		"max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens": {anthropicWire, "32000", `"max_tokens":8000`},
		"messages.0.content.0.cache_control: Extra inputs are not permitted":             {anthropicWire, "cache_control", ""},
	} {
		t.Run(complaint, func(t *testing.T) {
			c, s := test.wire.serve(t, rejection(400, complaint), test.wire.says("ok"))
			generate(t, c, prompt)
			generate(t, c, prompt)
			before, after := string(s.requests()[0].body.bytes()), string(s.last().body.bytes())
			if len(s.requests()) != 3 || !strings.Contains(before, test.gone) || !strings.Contains(after, test.added) ||
				test.gone != "" && strings.Contains(after, test.gone) || test.added != "" && strings.Contains(before, test.added) {
				t.Errorf("in %d requests it went from %s\nto %s", len(s.requests()), before, after)
			}
		})
	}
}

func TestAModelMayThinkForTenMinutes(t *testing.T) {
	wantEqual(t, connect(t, "", Config{}).timeout, 10*time.Minute)
}

func choosing(choice string) modelapi.Prompt {
	prompt := withTools(ask("hi"), "f", "g")
	prompt.ToolChoice = choice
	return prompt
}

func TestToolChoiceIsSpelledForEachAPI(t *testing.T) {
	for choice, want := range map[string]map[string]string{
		"required": {"chat": `"required"`, "responses": `"required"`, "messages": `{"type":"any"}`},
		"none":     {"chat": `"none"`, "responses": `"none"`, "messages": `{"type":"none"}`},
		"g": {
			"chat": `{"type":"function","function":{"name":"g"}}`, "responses": `{"type":"function","name":"g"}`, "messages": `{"type":"tool","name":"g"}`,
		},
	} {
		for name, w := range wires {
			c, s := w.serve(t, rejection(401, "No key."))
			_, _ = c.Generate(t.Context(), choosing(choice), nil)
			wantJSON(t, s.last().body["tool_choice"], want[name])
		}
	}
}

func TestAChoiceThatIsRefusedOrIgnoredIsAskedForAsJSON(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		for _, first := range []step{rejection(400, "tool_choice: type any is not supported for this model"), w.says("I would rather chat."),
			stream(w.text("On and on"), w.end(w.length)), whole(w.whole("On and on", w.length))} {
			c, s := w.serve(t, first, w.says(`{"name":"g","arguments":{}}`))
			reply, shown, err := generateStreamed(t, c, choosing("required"))
			if err != nil || shown != "" || len(reply.Message.ToolCalls) != 1 || reply.Message.ToolCalls[0].Name != "g" {
				t.Fatalf("showed %q of %+v, error %v", shown, reply, err)
			}
			_, err = c.Generate(t.Context(), choosing("f"), nil)
			wantError(t, err, "no call of a tool that tool_choice allows")
			wantEqual(t, len(s.requests()), 3)
		}
	})
}

func TestNoneLetsNoCallThrough(t *testing.T) {
	c, _ := openAIWire.serve(t, callDeltas(`{"id":"a","function":{"name":"f","arguments":"{}"}}`))
	wantEqual(t, len(generate(t, c, choosing("none")).Message.ToolCalls), 0)
}

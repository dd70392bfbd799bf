package modeltest_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestClientAndStandInUnderstandEachOther(t *testing.T) {
	for path, config := range map[string]model.Config{
		"/v1/chat/completions": {Model: "openai/mock"},
		"/v1/responses":        {Model: "openai/mock", API: "responses"},
		"/api/chat":            {Model: "ollama/mock"},
		"/v1/messages":         {Model: "anthropic/mock"},
	} {
		t.Run(path, func(t *testing.T) { converse(t, path, config) })
	}
}

func converse(t *testing.T, path string, config model.Config) {
	t.Helper()
	calls := []modeltest.ToolCall{{ID: "b", Name: "weather", Args: `{"city":"北京"}`}}
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "you said " + r.Last().Content, ToolCalls: calls}
	})
	config.BaseURL = server.URL
	client, err := model.New(config)
	if err != nil {
		t.Fatal(err)
	}
	args := map[string]any{"city": "北京"}
	prompt := modelapi.Prompt{
		Tools: []modelapi.ToolSpec{{Name: "weather"}},
		Messages: []value.Message{
			{Role: "user", Content: "Weather?"},
			{Role: "assistant", ToolCalls: []value.ToolCall{{ID: "a", Name: "weather", Args: args}}},
			{Role: "tool", ToolCallID: "a", Content: "sun"},
		},
	}
	want := modelapi.Reply{Model: config.Model, InputTokens: 2, OutputTokens: 4, Message: value.Message{
		Role: "assistant", Content: "you said sun", ToolCalls: []value.ToolCall{{ID: "b", Name: "weather", Args: args}},
	}}
	var shown []string
	for _, onText := range []func(string){nil, func(text string) { shown = append(shown, text) }} {
		got, err := client.Generate(t.Context(), prompt, onText)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v, reply (-want +got):\n%s", err, diff)
		}
	}
	streams := path != "/api/chat"
	if got := strings.Join(shown, ""); got != "you said sun" || streams && len(shown) != 3 {
		t.Errorf("streamed %q", got)
	}
	sent := server.Requests()[1]
	if sent.Path != path || sent.Stream != streams || sent.Model != "mock" || sent.Tools[0].Name != "weather" || sent.Messages[1].ToolCalls[0].Args != calls[0].Args {
		t.Errorf("recorded %+v", sent)
	}
}

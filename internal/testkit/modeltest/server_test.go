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

func TestClientAndMockUnderstandEachOther(t *testing.T) {
	calls := []modeltest.ToolCall{{ID: "b", Name: "weather", Args: `{"city":"北京"}`}}
	server := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "you said " + r.Last().Content, ToolCalls: calls}
	})
	client, err := model.New(model.Config{Model: "openai/mock", BaseURL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	args := map[string]any{"city": "北京"}
	prompt := modelapi.Prompt{
		Tools: []modelapi.ToolSpec{{Name: "weather"}},
		Messages: []value.Message{
			{Role: "assistant", ToolCalls: []value.ToolCall{{ID: "a", Name: "weather", Args: args}}},
			{Role: "tool", ToolCallID: "a", Content: "sun"},
		},
	}
	want := modelapi.Reply{Model: "openai/mock", InputTokens: 1, OutputTokens: 4, Message: value.Message{
		Role: "assistant", Content: "you said sun", ToolCalls: []value.ToolCall{{ID: "b", Name: "weather", Args: args}},
	}}
	var shown []string
	for _, onText := range []func(string){nil, func(text string) { shown = append(shown, text) }} {
		got, err := client.Generate(t.Context(), prompt, onText)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v, reply (-want +got):\n%s", err, diff)
		}
	}
	if got := strings.Join(shown, "|"); got != "you |said |sun" {
		t.Errorf("streamed %q", got)
	}
	sent := server.Requests()[1]
	if !sent.Stream || sent.Model != "mock" || sent.Tools[0].Name != "weather" || sent.Messages[0].ToolCalls[0].Args != calls[0].Args {
		t.Errorf("recorded %+v", sent)
	}
}

package model

import (
	"context"
	"testing"
	"time"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func plugIn(t *testing.T, answer step) (modelapi.Model, *script) {
	t.Helper()
	s := play(t, answer)
	llm, err := openai.New(openai.WithBaseURL(s.URL), openai.WithToken("key"), openai.WithModel("m"))
	if err != nil {
		t.Fatal(err)
	}
	return FromLangChain("mine/m", llm, nil), s
}

func TestAPluggedModelStreamsWithoutReasoning(t *testing.T) {
	m, _ := plugIn(t, openAIWire.streams("<think>hm</think>", "He", "llo"))
	reply, shown, err := generateStreamed(t, m, ask("hi"))
	wantEqual(t, []any{reply.Message.Content, shown, reply.Model, reply.InputTokens, err}, []any{"Hello", "He|llo", "mine/m", 7, nil})
}

func TestAPluggedModelIsToldTheSchema(t *testing.T) {
	m, s := plugIn(t, openAIWire.says(`Sure: {"why":"so"}`))
	wantEqual(t, generate(t, m, askFor(moodSchema)).Message.Content, `{"why":"so"}`)
	wantEqual(t, howAsked(s.last()), "JSON Schema")
}

func TestAPluggedModelDoesNotShowToolCalls(t *testing.T) {
	m, s := plugIn(t, whole(`{"choices":[{"message":{"content":"Looking.","tool_calls":[{"function":{"name":"f"}}]}}]}`))
	prompt := ask("hi")
	prompt.Tools = []modelapi.ToolSpec{{Name: "f"}}
	reply, shown, err := generateStreamed(t, m, prompt)
	wantEqual(t, []any{shown, len(reply.Message.ToolCalls), string(s.last().body["stream"]), err}, []any{"Looking.", 1, "", nil})
}

func TestAPluggedModelGetsOnlyLangchaingosOwnPartsAndOptions(t *testing.T) {
	var got recordingModel
	prompt := askFor(moodSchema)
	prompt.Messages = append(prompt.Messages, value.Message{Role: value.RoleAssistant, Content: "Hm.", ProviderData: `{"origin":"x"}`})
	generate(t, FromLangChain("mine/m", &got, nil), prompt)
	wantEqual(t, got.contents[len(got.contents)-2], llms.TextParts(llms.ChatMessageTypeAI, "Hm."))
	wantEqual(t, got.options, llms.CallOptions{})
}

type recordingModel struct {
	llms.Model
	contents []llms.MessageContent
	options  llms.CallOptions
}

func (m *recordingModel) GenerateContent(_ context.Context, contents []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	m.contents = contents
	for _, option := range options {
		option(&m.options)
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{{Content: "{}"}}}, nil
}

func TestAPluggedModelsFaultsAreErrors(t *testing.T) {
	for want, answer := range map[string]step{
		"panicked":     whole(openAIWire.whole("", "function_call")),
		"length limit": whole(openAIWire.whole("Half", "length")),
		"trim":         rejection(400, "maximum context length exceeded"),
	} {
		m, _ := plugIn(t, answer)
		_, err := m.Generate(t.Context(), ask("hi"), nil)
		wantError(t, err, "model mine/m", want)
	}
	m, _ := plugIn(t, sequence(stream(openAIWire.text("Half")), hang))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := m.Generate(ctx, ask("hi"), func(string) {})
	wantEqual(t, kindOf(err), "timeout")
}

func TestAPluggedModelMayStreamHalfACharacter(t *testing.T) {
	var options llms.CallOptions
	text := &reasoningFilter{onText: func(string) {}}
	for _, option := range (adapter{}).callOptions(ask("hi"), 0, text) {
		option(&options)
	}
	for _, b := range []byte("你好") {
		if err := options.StreamingFunc(t.Context(), []byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	wantEqual(t, text.finish(), "你好")
}

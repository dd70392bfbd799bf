package model

import (
	"context"
	"errors"
	"testing"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func builtInOf(c *Client) llms.Model {
	return (&generation{client: c, dialect: *c.dialect.Load()}).adapter().llm
}

func TestABuiltInModelAnswersLangchaingosHelpers(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		c, s := w.serve(t, w.streams("He", "llo"))
		var chunks []string
		text, err := llms.GenerateFromSinglePrompt(t.Context(), builtInOf(c), "hi", llms.WithTemperature(0), llms.WithMaxTokens(90),
			llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
				chunks = append(chunks, string(chunk))
				return nil
			}))
		wantEqual(t, []any{text, chunks, err}, []any{"Hello", []string{"He", "llo"}, nil})
		body := s.last().body
		wantEqual(t, []string{string(body["temperature"]), string(body["max_tokens"]) + string(body["max_output_tokens"]), string(body["stream"])}, []string{"0", "90", "true"})
	})
}

func TestAStreamingFuncCanStopABuiltInModel(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		c, _ := w.serve(t, sequence(stream(w.text("Half")), hang))
		enough := errors.New("enough")
		_, err := llms.GenerateFromSinglePrompt(t.Context(), builtInOf(c), "hi", llms.WithStreamingFunc(func(context.Context, []byte) error { return enough }))
		if !errors.Is(err, enough) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWhatCannotBeSentIsNamed(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		c, s := w.serve(t, w.says("ok"))
		picture := llms.MessageContent{Role: llms.ChatMessageTypeHuman, Parts: []llms.ContentPart{llms.BinaryPart("image/png", nil)}}
		_, err := builtInOf(c).GenerateContent(t.Context(), []llms.MessageContent{picture})
		wantError(t, err, "llms.BinaryContent")

		prompt := ask("hi")
		prompt.Tools = []modelapi.ToolSpec{{Name: "f", Parameters: []byte(`{"type":`)}}
		_, err = c.Generate(t.Context(), prompt, nil)
		wantError(t, err, "model "+w.model, "cannot be written as JSON")
		wantEqual(t, len(s.requests()), 0)
	})
}

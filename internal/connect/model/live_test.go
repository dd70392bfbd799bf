package model

import (
	"image/color"
	"os"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

func live(t *testing.T, variable string, w wire) *Client {
	t.Helper()
	url := os.Getenv(variable)
	if url == "" {
		t.Skipf("%s is not set; scripts/model-server starts a server", variable)
	}
	return connect(t, url, Config{Model: w.model, API: w.api})
}

// llama.cpp speaks all three.
func onEachLiveAPI(t *testing.T, test func(*testing.T, *Client)) {
	t.Helper()
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		test(t, live(t, "GRAPHRUN_TEST_CHAT_URL", w))
	})
}

func TestLiveChatStreamsTwoTurns(t *testing.T) {
	onEachLiveAPI(t, func(t *testing.T, c *Client) {
		t.Helper()
		prompt, tokens := ask("What is the capital of France?"), 0
		prompt.Temperature, prompt.MaxTokens = new(0.0), 300
		for range 2 {
			reply, shown, err := generateStreamed(t, c, prompt)
			if err != nil || !strings.Contains(shown, "|") || reply.InputTokens <= tokens || reply.OutputTokens == 0 {
				t.Fatalf("showed %q of %+v, error %v", shown, reply, err)
			}
			wantEqual(t, reply.Message.Content, strings.ReplaceAll(shown, "|", ""))
			tokens = reply.InputTokens
			prompt.Messages = append(prompt.Messages, reply.Message, ask("What is the capital of Italy?").Messages[0])
		}
	})
}

func TestLiveLimitsAreNamed(t *testing.T) {
	onEachLiveAPI(t, func(t *testing.T, c *Client) {
		t.Helper()
		prompt := ask("Tell a long story.")
		prompt.Temperature, prompt.MaxTokens = new(0.0), 2
		_, _, err := generateStreamed(t, c, prompt)
		wantError(t, err, "length limit")
		_, err = c.Generate(t.Context(), ask(strings.Repeat("word ", 10_000)), nil)
		wantError(t, err, "shorten it with trim")
	})
}

func TestLiveStructuredOutput(t *testing.T) {
	wanted := value.Type{Kind: value.Object, Fields: []value.Field{
		required("mood", moodType), required("urgent", value.Type{Kind: value.Bool}),
	}}
	prompt := ask("I love this shop! What is my mood?")
	prompt.Schema, prompt.Temperature, prompt.MaxTokens = wanted.Schema(), new(0.0), 100
	text := generate(t, live(t, "GRAPHRUN_TEST_CHAT_URL", openAIWire), prompt).Message.Content
	if _, err := wanted.Parse(text); err != nil {
		t.Errorf("%s: %v", text, err)
	}
}

// Each API is sent another colour, since a picture takes many seconds.
func TestLiveVisionTellsPicturesApart(t *testing.T) {
	for api, test := range map[string]struct {
		name string
		fill color.RGBA
	}{
		"chat":      {"red", color.RGBA{R: 255, A: 255}},
		"responses": {"green", color.RGBA{G: 160, A: 255}},
		"messages":  {"blue", color.RGBA{B: 255, A: 255}},
	} {
		t.Run(api, func(t *testing.T) {
			f := newFolder()
			f.data["photo.png"] = square(test.fill, 256)
			prompt := f.ask("What color is this image? Answer in one word.", "photo.png")
			prompt.Temperature, prompt.MaxTokens = new(0.0), 50
			if text := generate(t, live(t, "GRAPHRUN_TEST_VISION_URL", wires[api]), prompt).Message.Content; !mentions(text, test.name) {
				t.Errorf("a %s picture was called %q", test.name, text)
			}
		})
	}
}

// Neither server takes a PDF, and both drop some parts without an error.
func TestLiveTextModelsRefusePicturesAndGetPDFsAsText(t *testing.T) {
	check := func(t *testing.T, c *Client) {
		t.Helper()
		f := newFolder()
		for _, prompt := range []modelapi.Prompt{f.ask("What is this?", "photo.png"), f.afterTools("photo.png")} {
			prompt.MaxTokens = 2
			_, err := c.Generate(t.Context(), prompt, nil)
			wantError(t, err, `cannot take the picture "photo.png"`, noPicturesHint)
		}
		const words = 200
		f.data["bill.pdf"] = []byte("%PDF-1.7 " + strings.Repeat("The sky is blue. ", words/4))
		prompt := f.ask("Read this.", "bill.pdf")
		prompt.Messages = append(prompt.Messages, value.Message{Role: value.RoleAssistant, Content: "Done."}, ask("What is the capital of France?").Messages[0])
		prompt.Temperature, prompt.MaxTokens = new(0.0), 300
		if read := generate(t, c, prompt).InputTokens; read < words {
			t.Errorf("the server read only %d tokens", read)
		}
	}
	onEachLiveAPI(t, check)
	for _, model := range []string{"ollama/small", "openai/small"} {
		t.Run(model, func(t *testing.T) { check(t, live(t, "GRAPHRUN_TEST_OLLAMA_URL", wire{model: model})) })
	}
}

func TestLiveEmbeddingsFindTheNearerText(t *testing.T) {
	for variable, near := range map[string]string{
		"GRAPHRUN_TEST_EMBED_URL":        "Refunds are given for goods sent back.",
		"GRAPHRUN_TEST_MULTILINGUAL_URL": "商品可以在三十天内退货。",
	} {
		t.Run(variable, func(t *testing.T) {
			overlong := strings.Repeat("The moon orbits the earth. ", 150)
			vectors, err := live(t, variable, openAIWire).Embed(t.Context(), []string{"How do I return an item?", near, overlong, ""})
			if err != nil {
				t.Fatal(err)
			}
			var toNear, toFar float32
			for i, x := range vectors[0] {
				toNear, toFar = toNear+x*vectors[1][i], toFar+x*vectors[2][i]
			}
			if toNear < toFar+0.2 {
				t.Errorf("similarity %v to the near text, and %v to the far one", toNear, toFar)
			}
		})
	}
}

func TestLiveRerankPrefersTheAnswer(t *testing.T) {
	scores, err := live(t, "GRAPHRUN_TEST_RERANK_URL", openAIWire).Rerank(t.Context(), "How many people live in Berlin?",
		[]string{"Berlin is known for its museums.", "About 3.7 million people live in Berlin.", strings.Repeat("Knead the dough. ", 200)})
	if err != nil || scores[1] <= max(scores[0], scores[2]) || scores[1] > 1 || min(scores[0], scores[2]) < 0 {
		t.Errorf("scores %v, error %v", scores, err)
	}
}

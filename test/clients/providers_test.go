package clients

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
	"github.com/graphrun/graphrun/internal/text/media"
)

// weatherModel answers as provider_sdks.py expects. It reasons where the API has a place for that.
func weatherModel(r modeltest.Request) modeltest.Response {
	response := modeltest.Response{Text: "It is sunny."}
	switch {
	case r.Schema != nil:
		response.Text = `{"mood": null}`
	case len(r.Tools) > 0 && r.Last().Role == "user":
		response.Text, response.ToolCalls = "Let me look.", []modeltest.ToolCall{
			{ID: "a", Name: "weather", Args: `{"city": "北京"}`}, {ID: "b", Name: "weather", Args: `{"city": "Rome"}`},
		}
	}
	if r.Path != "/v1/chat/completions" {
		response.Reasoning = "Hm."
	}
	return response
}

// sampleFiles holds, of each type, just enough to tell it by.
type sampleFiles struct{}

func (sampleFiles) Bytes(_ context.Context, file value.File) ([]byte, error) {
	return []byte(map[string]string{media.PNG: "\x89PNG\r\n\x1a\n", media.PDF: "%PDF-1.7"}[file.MediaType]), nil
}

func (sampleFiles) Unpack(context.Context, value.File) (text string, scans [][]byte, err error) {
	return "Rain is likely.", nil, nil
}

// sendAllKinds makes a request of each kind that a flow can cause.
func sendAllKinds(t *testing.T, client *model.Client, onText func(string)) {
	send := func(prompt modelapi.Prompt) value.Message {
		reply, err := client.Generate(t.Context(), prompt, onText)
		servertest.Must(t, err)
		return reply.Message
	}
	city := value.Type{Kind: value.Object, Fields: []value.Field{{Name: "city", Type: value.Type{Kind: value.String}}}}
	prompt := modelapi.Prompt{
		Tools:    []modelapi.ToolSpec{{Name: "weather", Description: "Today's.", Parameters: city.Schema()}, {Name: "time"}},
		Messages: []value.Message{{Role: "system", Content: "Be brief."}, {ID: "1", Role: "user", Content: "Weather?"}},
	}
	for _, prompt.ToolChoice = range modelapi.ToolChoices(prompt.Tools[:1]) {
		send(prompt)
	}
	prompt.ToolChoice = ""
	prompt.Messages = append(prompt.Messages, send(prompt), value.Message{Role: "tool", ToolCallID: "a", Content: "sun"}, value.Message{Role: "tool", ToolCallID: "b"})
	prompt.Messages = append(prompt.Messages, send(prompt), value.Message{Role: "user", Content: "And tomorrow?"})
	send(prompt)

	prompt.Files = sampleFiles{}
	files := []value.File{{Name: "a.png", MediaType: media.PNG}, {Name: "b.pdf", MediaType: media.PDF}, {Name: "c.txt", MediaType: "text/plain"}}
	for _, last := range []int{1, 2, 3} { // each kind ends a message that is marked for the cache
		prompt.Messages[1].Content = ""
		for i := range prompt.Messages {
			prompt.Messages[i].Files = files[:last]
		}
		send(prompt)
	}

	mood := value.Type{Kind: value.Object, Fields: []value.Field{{Name: "mood", Type: value.Type{Kind: value.String, Enum: []any{"calm"}, Nullable: true}}}}
	prompt.Tools, prompt.Schema, prompt.MaxTokens, prompt.Temperature = nil, mood.Schema(), 100, new(0.5)
	send(prompt)
}

func TestTheProvidersSDKsAgreeWithBothSides(t *testing.T) {
	python, dir, server := findPython(t), t.TempDir(), modeltest.Start(t, weatherModel)
	// Azure's preset is treated as OpenAI's own service at any address.
	for _, config := range []model.Config{
		{Model: "openai/m"},
		{Model: "azure/m", API: "chat"},
		{Model: "azure/m", Extra: map[string]any{"reasoning_effort": "low", "verbosity": "low"}},
		{Model: "anthropic/claude"},
	} {
		config.BaseURL, config.APIKey = server.URL, "a key for tests"
		client, err := model.New(config)
		servertest.Must(t, err)
		sendAllKinds(t, client, nil)
		sendAllKinds(t, client, func(string) {})
	}
	sent := map[string][]json.RawMessage{}
	for _, request := range server.Requests() {
		sent[request.Path] = append(sent[request.Path], request.Raw)
	}
	data, err := json.Marshal(sent)
	servertest.Must(t, err)
	path := filepath.Join(dir, "requests.json")
	servertest.Must(t, os.WriteFile(path, data, 0o600))
	runScript(t, dir, python, "provider_sdks.py", "REQUESTS="+path, "STAND_IN="+strings.TrimSuffix(server.URL, "/v1"))
}

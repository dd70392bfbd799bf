package model

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

type complaint struct {
	status int
	text   string
}

// picky makes the complaint about any request with such a file.
func picky(t *testing.T, mediaType string, c complaint) *modeltest.Server {
	t.Helper()
	return modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		if bytes.Contains(r.Body, []byte("["+mediaType)) {
			return modeltest.Response{Status: c.status, Text: c.text}
		}
		return modeltest.Response{Text: `{"why":"so"}`}
	})
}

func TestAServerWithNoFormForPDFsGetsTextAndScans(t *testing.T) {
	for name, c := range map[string]complaint{
		"llama.cpp":             {400, "unsupported content[].type"},
		"llama.cpp's Responses": {400, "'input_file' is not supported by llamacpp at this moment"},
		"Ollama":                {400, "invalid message format"},
		"Gemini":                {400, "Invalid content part type: file"},
		"DashScope":             {400, "Invalid value: file. Supported values are: 'text','image_url','video_url' and 'video'."},
		"DeepSeek":              {400, "Failed to deserialize the JSON body into the target type: messages[0]: unknown variant `file`, expected `text`"},
		"vLLM":                  {501, "Unknown part type: file"},
	} {
		t.Run(name, func(t *testing.T) {
			server := picky(t, "application/pdf", c)
			client, prompt := connect(t, server.URL, Config{Retries: new(0)}), newFolder().ask("What?", "bill.pdf", "scanned.pdf")
			prompt.Schema = askFor(moodSchema).Schema
			generate(t, client, prompt)
			generate(t, client, prompt)
			lines := transcript(server)
			wantEqual(t, lines[len(lines)-1], `user: <file name="bill.pdf">Total: 12</file><file name="scanned.pdf"></file>[A scanned page of "scanned.pdf"]SCANWhat?`)
			wantEqual(t, len(server.Requests()), 3)
			wantEqual(t, client.dialect.Load().schemaMode, asSchema)
		})
	}
}

func TestOneRefusedPDFDoesNotChangeTheFormOfOthers(t *testing.T) {
	for _, text := range []string{"The PDF specified was not valid.", "invalid request"} {
		var notices []string
		server := picky(t, "application/pdf", complaint{400, text})
		c := connect(t, server.URL, Config{Notify: func(notice string) { notices = append(notices, notice) }})
		generate(t, c, newFolder().ask("What?", "bill.pdf"))
		wantEqual(t, c.dialect.Load().pdfs, pdfAsFile)
		wantEqual(t, notices, []string{"model openai/m refused a PDF, so it was sent as its text"})
	}
}

func TestARefusedPictureIsNamedAndNotSentAgain(t *testing.T) {
	for want, complaints := range map[string][]complaint{
		noPicturesHint: {
			{400, "Invalid content type. image_url is only supported by certain models."},
			{400, "'claude-haiku' does not support image input."},
			{400, "Failed to deserialize the JSON body into the target type: messages[1]: unknown variant `image_url`, expected `text`"},
			{400, "The provided messages input is invalid. The error info is [Unexpected item type in content.]"},
			{400, "messages[0].content must be a string"},
			{400, "meta-llama/Llama-3-8B is not a multimodal model"},
			{404, "No endpoints found that support image input"},
			{500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"},
			{500, "this model is missing data required for image input"},
		},
		sendLessHint: {
			{400, "messages.0.content.1.image.source.base64: image exceeds 5 MB maximum: 6300000 bytes > 5242880 bytes"},
			{400, "the request exceeds the available context size"},
			{413, "Request Entity Too Large"},
		},
		"PNG or JPEG":           {{400, "Failed to load image or audio file"}},
		"may be unable to take": {{400, "invalid request"}},
	} {
		for _, c := range complaints {
			server := picky(t, "image/png", c)
			client, prompt := connect(t, server.URL, Config{}), newFolder().ask("What?", "photo.png")
			if strings.Contains(c.text, "JSON") { // which is not about the schema
				prompt.Schema = askFor(moodSchema).Schema
			}
			_, err := client.Generate(t.Context(), prompt, nil)
			wantError(t, err, "model openai/m: ", `the picture "photo.png" (1 kB)`, strings.TrimSuffix(c.text, "."), want)
			wantEqual(t, len(server.Requests()), 1)

			other, _ := agreeable(t, Config{Model: "openai/other"})
			wantEqual(t, generate(t, WithFallback(client, other), prompt).Model, "openai/other")
		}
	}
}

func TestAScanIsNamedWhenAModelTakesOnlyText(t *testing.T) {
	server := modeltest.Start(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Status: http.StatusBadRequest, Text: "messages[0].content must be a string"}
	})
	_, err := connect(t, server.URL, Config{}).Generate(t.Context(), newFolder().ask("What?", "bill.pdf", "scanned.pdf"), nil)
	wantError(t, err, `cannot take the scanned pages of "scanned.pdf" (1 kB): `)
	wantEqual(t, len(server.Requests()), 2)
}

func TestAPDFThatIsTooLargeIsAnError(t *testing.T) {
	server := picky(t, "application/pdf", complaint{400, "A maximum of 100 PDF pages may be provided."})
	_, err := connect(t, server.URL, Config{Model: "anthropic/claude"}).Generate(t.Context(), newFolder().ask("What?", "bill.pdf"), nil)
	wantError(t, err, `too large with "bill.pdf"`, "100 PDF pages", sendLessHint)
	wantEqual(t, len(server.Requests()), 1)
}

func TestOtherFailuresAreNotBlamedOnFiles(t *testing.T) {
	for c, tries := range map[complaint]int{
		{404, "The model `llama-vision` is not supported"}:     1,
		{401, "See the document on keys"}:                      1,
		{500, "The server had an error processing your image"}: 4,
		{429, "Too many images in a minute"}:                   4,
	} {
		server := picky(t, "image/png", c)
		_, err := connect(t, server.URL, Config{Model: "openai/llama-vision"}).Generate(t.Context(), newFolder().ask("What?", "photo.png"), nil)
		if err == nil || strings.Contains(err.Error(), "photo.png") || len(server.Requests()) != tries {
			t.Errorf("%v: %d tries, and the error %v", c, len(server.Requests()), err)
		}
	}
}

func TestFilesThatCannotBeSentFailBeforeAnyRequest(t *testing.T) {
	c, server := agreeable(t, Config{})
	f := newFolder()
	_, err := c.Generate(t.Context(), f.ask("What?", "photo.png", "data.zip"), nil)
	wantError(t, err, `model openai/m: cannot be sent "data.zip": this type of file is not supported`)

	f.data["photo.png"] = make([]byte, maxAttached/3+1)
	_, err = c.Generate(t.Context(), f.ask("What?", "photo.png", "photo.png", "photo.png"), nil)
	wantError(t, err, `"photo.png"`, "more than 128 MiB")
	wantEqual(t, len(server.Requests()), 0)
}

func TestNoErrorQuotesAFile(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString(scan)
	for _, echo := range []string{"data:image/png;base64," + encoded, encoded, "data:image/png;base64," + encoded[:20] + "..." + encoded[60:80]} {
		answer := respond(422, fmt.Sprintf(`{"detail":[{"input":%q,"msg":"Input should be a valid string"}]}`, echo))
		c, _ := openAIWire.serve(t, answer)
		_, err := c.Generate(t.Context(), newFolder().ask("What?", "photo.png"), nil)
		if wantError(t, err, "[data]", "should be a valid string"); strings.Contains(err.Error(), encoded[:12]) || strings.Contains(err.Error(), encoded[65:75]) {
			t.Errorf("the error has the file: %v", err)
		}
	}
}

func TestOllamaIsAskedOnceWhetherItsModelSees(t *testing.T) {
	answer := whole(`{"message":{"content":"ok"},"done":true,"done_reason":"stop"}`)
	paths := func(s *script) (paths []string) {
		for _, request := range s.requests() {
			paths = append(paths, request.URL.Path)
		}
		return paths
	}
	prompt := newFolder().ask("What?", "photo.png")

	s := play(t, answer, whole(`{"capabilities":["completion","vision"]}`), answer)
	c := connect(t, s.URL, Config{Model: "ollama/m"})
	generate(t, c, newFolder().ask("What?", "bill.pdf"))
	generate(t, c, prompt)
	generate(t, c, prompt)
	wantEqual(t, paths(s), []string{"/api/chat", "/api/show", "/api/chat", "/api/chat"})

	s = play(t, whole(`{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"A cat."},"finish_reason":"stop"}]}`), whole(`{"capabilities":["completion"]}`))
	_, err := connect(t, s.URL+"/v1", Config{}).Generate(t.Context(), prompt, nil)
	wantError(t, err, `cannot take the picture "photo.png"`, noPicturesHint)
	wantEqual(t, paths(s), []string{"/v1/chat/completions", "/api/show"})
}

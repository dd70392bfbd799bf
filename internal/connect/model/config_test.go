package model

import (
	"net/http"
	"strings"
	"testing"
)

// No test here calls a provider's own address: presets are only inspected.
func TestPresets(t *testing.T) {
	for _, test := range []struct{ model, variable, address, url, keyVar, header string }{
		{"openai/m", "", "", "https://api.openai.com/v1", "OPENAI_API_KEY", "Authorization"},
		{"openai/a/b", "OPENAI_BASE_URL", "http://x.test/v1/chat/completions/", "http://x.test/v1", "OPENAI_API_KEY", "Authorization"},
		{"anthropic/m", "", "", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "X-Api-Key"},
		{"anthropic/m", "ANTHROPIC_BASE_URL", "http://x.test/a/v1/", "http://x.test/a/v1", "ANTHROPIC_API_KEY", "X-Api-Key"},
		{"azure/m", "AZURE_OPENAI_ENDPOINT", "https://x.test/", "https://x.test/openai/v1", "AZURE_OPENAI_API_KEY", "Api-Key"},
		{"deepseek/m", "OPENAI_BASE_URL", "http://x.test", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "Authorization"},
		{"gemini/m", "", "", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "Authorization"},
		{"ollama/m:1b", "", "", "http://localhost:11434/v1", "OLLAMA_API_KEY", "Authorization"},
		{"ollama/m", "OLLAMA_HOST", "0.0.0.0", "http://localhost:11434/v1", "OLLAMA_API_KEY", "Authorization"},
		{"ollama/m", "OLLAMA_HOST", "x.test:99", "http://x.test:99/v1", "OLLAMA_API_KEY", "Authorization"},
		{"openrouter/a/b", "", "", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "Authorization"},
		{"qwen/m", "", "", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "Authorization"},
	} {
		c := connect(t, "", Config{Model: test.model, Getenv: func(name string) string {
			if strings.HasSuffix(name, "_KEY") {
				return name + "\n"
			}
			return variables(test.variable, test.address)(name)
		}})
		key := strings.TrimPrefix(c.endpoint.header.Get(test.header), "Bearer ")
		wantEqual(t, []any{c.endpoint.base.String(), key, c.Ready()}, []any{test.url, test.keyVar, nil})
	}
}

func TestReadyNamesWhatIsMissing(t *testing.T) {
	for model, want := range map[string]string{
		"openai/m": "OPENAI_API_KEY", "gemini/m": "GEMINI_API_KEY or GOOGLE_API_KEY", "azure/m": "AZURE_OPENAI_ENDPOINT",
	} {
		wantError(t, connect(t, "", Config{Model: model}).Ready(), model, want)
	}
	for _, config := range []Config{
		{Model: "ollama/m"},
		{Getenv: variables("OPENAI_BASE_URL", "http://x.test/v1")},
		{Headers: map[string]string{"authorization": "Bearer token"}},
	} {
		if err := connect(t, "", config).Ready(); err != nil {
			t.Error(err)
		}
	}
}

func TestOpenAIsOwnServiceGetsTheNewerTokenLimit(t *testing.T) {
	wantEqual(t, connect(t, "", Config{}).dialect.Load().completionTokens, true)
}

func TestBadConfigsAreExplained(t *testing.T) {
	for want, config := range map[string]Config{
		"PROVIDER/NAME":          {Model: "gpt-4o"},
		`"openai/" must be`:      {Model: "openai/"},
		`did you mean "openai"?`: {Model: "opnai/m"},
		"openai/NAME with":       {Model: "somewhere/m"},
		"base_url must be":       {Model: "openai/m", BaseURL: "me:secret@x.test:8080"},
		"OPENAI_BASE_URL must":   {Model: "openai/m", Getenv: variables("OPENAI_BASE_URL", "ftp://me:secret@x.test")},
		"line break":             {Model: "openai/m", APIKey: "secret\nmore"},
		`header "X-A"`:           {Model: "openai/m", Headers: map[string]string{"X-A": "secret\r\nX-B: 1"}},
		`header "a b"`:           {Model: "openai/m", Headers: map[string]string{"a b": "secret"}},
		`cannot set "stream"`:    {Model: "openai/m", Extra: map[string]any{"stream": true}},
		"negative":               {Model: "openai/m", Retries: new(-1)},
	} {
		_, err := New(config)
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("leaked: %v", err)
		}
	}
}

func TestAKeyGoesOnlyWhereItBelongs(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "langchaingo-reads-this")
	t.Setenv("OPENAI_ORGANIZATION", "and-this")
	for name, test := range map[string]struct {
		config Config
		want   string
	}{
		"not to a flow's address": {Config{}, ""},
		"to the user's address":   {Config{TrustBaseURL: true}, "Bearer usual"},
		"not to another provider": {Config{Model: "deepseek/m", TrustBaseURL: true}, ""},
		"a flow's own key":        {Config{APIKey: "own"}, "Bearer own"},
		"a flow's own header":     {Config{Headers: map[string]string{"authorization": "Token t"}}, "Token t"},
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, openAIWire.says("ok"))
			test.config.Getenv = variables("OPENAI_API_KEY", "usual")
			generate(t, connect(t, s.URL, test.config), ask("hi"))
			header := s.last().Header
			wantEqual(t, header.Get("Authorization")+header.Get("OpenAI-Organization"), test.want)
		})
	}
}

func TestTheAddressKeepsItsQuery(t *testing.T) {
	s := play(t, openAIWire.says("ok"), anthropicWire.says("ok"))
	generate(t, connect(t, s.URL+"/openai/deployments/d/?api-version=1", Config{Model: "azure/d"}), ask("hi"))
	wantEqual(t, s.last().RequestURI, "/openai/deployments/d/chat/completions?api-version=1")
	generate(t, connect(t, s.URL, Config{Model: "anthropic/m"}), ask("hi"))
	wantEqual(t, s.last().RequestURI+" "+s.last().Header.Get("Anthropic-Version"), "/v1/messages 2023-06-01")
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	onEachWire(t, func(t *testing.T, w wire) {
		t.Helper()
		elsewhere := play(t, w.says("taken"))
		c, _ := w.serve(t,
			respond(http.StatusTemporaryRedirect, "", "Location", "/moved"), w.says("ok"),
			respond(http.StatusTemporaryRedirect, "", "Location", elsewhere.URL))
		wantEqual(t, generate(t, c, ask("hi")).Message.Content, "ok")
		_, err := c.Generate(t.Context(), ask("hi"), nil)
		wantError(t, err, "redirect")
		wantEqual(t, len(elsewhere.requests()), 0)
	})
}

func TestErrorsHideSecrets(t *testing.T) {
	const echo = "got secret-key, secret-header, secret-password and secret-query"
	for _, answer := range []step{
		rejection(401, echo), rejection(400, strings.Repeat("x", maxQuote-12)+echo), whole(echo), drop,
		stream(`{"error":"` + echo + `"}`),
	} {
		s := play(t, answer)
		c := connect(t, strings.Replace(s.URL, "//", "//me:secret-password@", 1)+"?key=secret-query",
			Config{APIKey: "secret-key", Headers: map[string]string{"X-Token": "Token secret-header"}})
		if _, err := c.Generate(t.Context(), ask("hi"), nil); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAddressTellsServersFromTheEnvironmentApart(t *testing.T) {
	address := func(host string) string {
		return Config{Model: "ollama/small", Getenv: func(string) string { return host }}.Address()
	}
	if first := address("127.0.0.1:1"); first == address("127.0.0.1:2") || first == address("") {
		t.Errorf("another server has the address %q too", first)
	}
}

package model

import (
	"fmt"
	"strings"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
)

// A provider is a preset: where a service is, and how it differs from OpenAI's.
type provider struct {
	name      string
	baseURL   string
	urlVar    string   // the variable that replaces baseURL
	keyVars   []string // the first that is set holds the key
	keyHeader string   // empty for a bearer token
	rootPath  string   // completes an address that has no path
	local     bool     // needs no key
	dialect   dialect  // what is known of it before the first request
	batchSize int      // texts in a request, if fewer than usual
}

const (
	providerAnthropic = "anthropic"
	providerAzure     = "azure"
	providerDeepSeek  = "deepseek"
	providerGemini    = "gemini"
	providerOllama    = "ollama"
	providerOpenAI    = "openai"
)

// presets is sorted by name.
var presets = []provider{
	{
		name: providerAnthropic, baseURL: "https://api.anthropic.com", urlVar: "ANTHROPIC_BASE_URL",
		keyVars: []string{"ANTHROPIC_API_KEY"}, keyHeader: "X-Api-Key",
		dialect: dialect{api: messagesAPI, historyRules: historyRules{turns: alternating, ids: plainIDs}, maxTokens: anthropicMaxTokens},
	},
	{
		name: providerAzure, urlVar: "AZURE_OPENAI_ENDPOINT", rootPath: "/openai/v1",
		keyVars: []string{"AZURE_OPENAI_API_KEY"}, keyHeader: "Api-Key",
	},
	{
		name: providerDeepSeek, baseURL: "https://api.deepseek.com",
		keyVars: []string{"DEEPSEEK_API_KEY"}, dialect: dialect{schemaMode: asObject, needsReasoning: true, pdfs: pdfAsText},
	},
	{
		name: providerGemini, baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, dialect: dialect{historyRules: historyRules{turns: alternating}, pdfs: pdfAsImage},
	},
	{
		name: providerOllama, baseURL: "http://localhost:" + ollamaPort, urlVar: "OLLAMA_HOST", rootPath: "/v1",
		keyVars: []string{"OLLAMA_API_KEY"}, local: true, dialect: dialect{api: ollamaAPI, pdfs: pdfAsText},
	},
	{
		name: providerOpenAI, baseURL: "https://api.openai.com/v1", urlVar: "OPENAI_BASE_URL",
		keyVars: []string{"OPENAI_API_KEY"},
	},
	{
		name: "openrouter", baseURL: "https://openrouter.ai/api/v1",
		keyVars: []string{"OPENROUTER_API_KEY"},
	},
	{
		name: "qwen", baseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1", urlVar: "DASHSCOPE_BASE_URL",
		keyVars: []string{"DASHSCOPE_API_KEY"}, batchSize: 10,
		dialect: dialect{schemaMode: asObject, pdfs: pdfAsText, alwaysStream: true}, // its open models think, and then only stream
	},
}

// Providers returns what may stand before the slash in PROVIDER/NAME.
func Providers() []string { return lists.Map(presets, func(p provider) string { return p.name }) }

// KeyVariables returns the environment variables that may hold a provider's key.
func KeyVariables() []string {
	var names []string
	for _, p := range presets {
		names = append(names, p.keyVars...)
	}
	return names
}

// CheckName reports, offline, what is wrong with a PROVIDER/NAME.
func CheckName(model string) error {
	_, _, err := parseName(model)
	return err
}

// TakesAPI reports whether Config.API applies to a PROVIDER/NAME.
func TakesAPI(model string) bool {
	p, _, _ := parseName(model)
	return p.name != providerAnthropic
}

func parseName(model string) (provider, string, error) {
	prefix, name, _ := strings.Cut(model, "/")
	if prefix == "" || strings.TrimSpace(name) == "" {
		return provider{}, "", fmt.Errorf("model %q must be written PROVIDER/NAME, such as %s", model, modelapi.ExampleModel)
	}
	var known []string
	for _, p := range presets {
		if p.name == prefix {
			return p, name, nil
		}
		known = append(known, p.name)
	}
	hint := spell.Hint(prefix, known)
	if hint == "" {
		hint = fmt.Sprintf("; use one of %s, or openai/NAME with a base_url for a compatible server", strings.Join(known, ", "))
	}
	return provider{}, "", fmt.Errorf("unknown provider %q in model %q%s", prefix, model, hint)
}

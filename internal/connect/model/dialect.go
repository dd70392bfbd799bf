package model

import (
	"net/http"
	"slices"
	"strings"
)

// An api is one protocol for chat.
type api string

const (
	chatAPI      api = "chat"      // OpenAI's Chat Completions
	responsesAPI api = "responses" // OpenAI's Responses
	messagesAPI  api = "messages"  // Anthropic's
	ollamaAPI    api = "ollama"
)

// A dialect is the form of request that a server accepts. Servers and their
// models differ, and change. So a client starts with the best form that it knows
// of, and adapts to what a refusal complains about.
type dialect struct {
	api      api
	apiFixed bool // by the flow, or because it has been changed once
	historyRules
	schemaMode       schemaMode
	pdfs             pdfForm
	ignoresSchema    bool // takes a schema, then answers in prose
	noForcing        bool // cannot be made to call a tool; see forced.go
	alwaysStream     bool
	noStreamOptions  bool
	noTemperature    bool
	completionTokens bool // wants max_completion_tokens, not max_tokens
	cacheMarks       bool // is told where the stable part of a request ends
	noInclude        bool // refuses to be asked for encrypted reasoning
	needsReasoning   bool // wants reasoning_content in every message of the assistant
	noReasoning      bool // is sent no earlier reasoning
	noThinking       bool // is not sent extra.thinking
	maxTokens        int  // for Anthropic, unless the flow sets it
	seesPictures     bool // for Ollama, once it has said so
	contextSize      int  // for Ollama; 0 leaves it to the server
}

func (c *Client) firstDialect(chosen api) *dialect {
	d, e := c.provider.dialect, &c.endpoint
	if e.base == nil {
		return &d
	}
	openAIs := e.hosted && (c.provider.name == providerOpenAI || c.provider.name == providerAzure) ||
		c.provider.name == providerOpenAI && isOpenAIHost(e.base.Hostname())
	switch {
	case chosen != "":
		d.api, d.apiFixed = chosen, true
	case d.api != "":
		d.apiFixed = true
	case c.provider.name == providerOpenAI && e.base.Port() == ollamaPort:
		d.api, d.apiFixed = ollamaAPI, true
	case openAIs && !strings.Contains(e.base.Path, "/deployments/") && !slices.ContainsFunc(chatOnlyMembers, c.hasExtra):
		d.api = responsesAPI
	default:
		d.api = chatAPI
	}
	d.completionTokens, d.noForcing = openAIs, d.api == ollamaAPI
	d.cacheMarks = d.api == messagesAPI && !c.hasExtra("cache_control") || d.api == responsesAPI && openAIs
	// llama.cpp and Ollama speak Anthropic's API too, and drop without a word a PDF, and a picture in a tool's result.
	claude := d.api == messagesAPI && (e.hosted || mentions(c.model, "claude"))
	if d.filesInResults = claude || d.api == responsesAPI && openAIs; d.api == messagesAPI && !claude {
		d.pdfs = pdfAsFileAndText
	}
	// Anthropic closes a connection that is silent for minutes, as it is while a model thinks.
	d.alwaysStream = d.alwaysStream || d.api == messagesAPI && e.hosted
	return &d
}

func isOpenAIHost(host string) bool {
	return strings.HasSuffix("."+host, ".api.openai.com") || strings.HasSuffix(host, ".openai.azure.com")
}

func (c *Client) hasExtra(member string) bool { return present(c.extra[member]) }

// adapt changes the dialect to avoid a failure, and reports whether it did. No
// change is ever undone, so the tries end.
func (g *generation) adapt(f *failure) bool {
	rejected, aboutFiles := f.rejected(), g.files != nil && f.isAboutFiles(g.client.model)
	serverError := f.status == http.StatusInternalServerError || f.status == http.StatusNotImplemented
	switch d := &g.dialect; {
	case d.api == ollamaAPI && (f.overflows() || f.tooLong && g.prompt.MaxTokens == 0 && !g.client.hasOllamaOption("num_predict")):
		return g.enlargeContext()
	case f.fromOllama:
		return g.switchToOllama()
	// llama.cpp lets a model talk before a call that it must make, and a small one never stops.
	case f.ignoredChoice, f.tooLong && forces(g.prompt) && !g.client.endpoint.hosted:
		return set(&d.noForcing)
	case d.api == ollamaAPI && !d.apiFixed && f.status/100 == 4 && !aboutFiles: // it is behind a proxy that has only OpenAI's API
		d.api, d.apiFixed = chatAPI, true
		return true
	case aboutFiles && !f.overflows(): // other options may be at fault too, since some servers echo the request
		return g.sendPDFsAsText(f) || rejected && (g.adaptOptions(f) || g.adaptHistory(f))
	case !rejected && !serverError && f.status != http.StatusNotFound:
		return false
	case g.switchAPI(f), rejected && g.lowerMaxTokens(f):
		return true
	case f.overflows(), f.status == http.StatusNotFound && !mentions(f.report, "rs_"): // the id of a reasoning item
		return false
	default:
		return g.adaptOptions(f) || g.adaptHistory(f) || g.adaptSchema(f, rejected) || rejected && g.sendPDFsAsText(f)
	}
}

// set makes a flag true, and reports whether it was false.
func set(flag *bool) bool {
	changed := !*flag
	*flag = true
	return changed
}

func (g *generation) switchAPI(f *failure) bool {
	switch d := &g.dialect; {
	case d.apiFixed:
		return false
	case d.api == chatAPI && mentions(f.report, "/responses", "responses api"):
		d.api = responsesAPI
	case d.api == responsesAPI && (f.status == http.StatusNotFound && !mentions(f.report, "model_not_found", "deploymentnotfound", "rs_") ||
		mentions(f.report, "with the responses api", "responses api is", "operation is unsupported", "model not supported")):
		d.api = chatAPI
	default:
		return false
	}
	g.dialect.apiFixed, g.dialect.cacheMarks, g.dialect.filesInResults = true, false, false
	return true
}

// lowerMaxTokens finds the limit of a model that cannot write as much as the default allows.
func (g *generation) lowerMaxTokens(f *failure) bool {
	const least = 4096
	d := &g.dialect
	if d.maxTokens <= least || g.prompt.MaxTokens > 0 || g.client.hasExtra("max_tokens") || !mentions(f.report, "max_tokens") {
		return false
	}
	d.maxTokens, g.oneOff = max(d.maxTokens/4, least), g.oneOff || mentions(f.report, "context")
	return true
}

func (g *generation) adaptOptions(f *failure) bool {
	d, says := &g.dialect, func(phrases ...string) bool { return mentions(f.report, phrases...) }
	switch streams := g.stream || d.alwaysStream; {
	case streams && says("stream_options", "include_usage") && set(&d.noStreamOptions):
	case !streams && says("non-streaming", "stream mode", "streaming is required") && set(&d.alwaysStream):
	case g.prompt.MaxTokens > 0 && says("max_completion_tokens") && set(&d.completionTokens):
	case forces(g.prompt) && says("tool_choice", "tool choice") && set(&d.noForcing):
	case d.api == responsesAPI && says(`"include`, "encrypted content is not supported") && set(&d.noInclude):
	case d.cacheMarks && says("cache_control", "cache_breakpoint"):
		d.cacheMarks = false
	case g.prompt.Temperature != nil && says("temperature") && says("support", "deprecated", "thinking") && set(&d.noTemperature):
	default:
		return false
	}
	return true
}

func (g *generation) adaptHistory(f *failure) bool {
	d, says := &g.dialect, func(phrases ...string) bool { return mentions(f.report, phrases...) }
	switch {
	case d.api == chatAPI && says("reasoning_content") && says("passed back", "missing") && set(&d.needsReasoning):
	case says("expected `thinking`", "start with a thinking") && g.client.hasExtra("thinking") && set(&d.noThinking):
		d.noReasoning, g.oneOff = true, true // a round of tools whose thinking is lost can end only without any
	case says("signature", "encrypted", "reasoning", "`thinking`", "rs_") && g.hasReasoning() && set(&d.noReasoning):
		g.oneOff = g.oneOff || d.api != chatAPI // there it was this history's reasoning that was refused
	case says("length of 9") && d.ids != shortIDs:
		d.ids = shortIDs
	case says("alternate", "successive", "unexpected role", "expected last role", "function call turn", "first message", "start with a user") &&
		d.turns != strictlyAlternating:
		d.turns = strictlyAlternating
	default:
		return false
	}
	return true
}

func (g *generation) hasReasoning() bool {
	for _, m := range g.prompt.Messages {
		if m.ProviderData != "" {
			return true
		}
	}
	return false
}

func (g *generation) adaptSchema(f *failure, rejected bool) bool {
	mode := g.schemaMode()
	aboutJSON := mentions(f.report, "response_format", "schema", "json_object", "grammar") ||
		rejected && mentions(f.quote, "json", "format", "structured", "output_config")
	if mode != asSchema && mode != asObject || !aboutJSON {
		return false
	}
	g.dialect.schemaMode = mode + 1
	// If this schema was at fault, the next one may still be accepted.
	g.oneOff = g.oneOff || mentions(f.quote, "invalid schema", "too complex")
	return true
}

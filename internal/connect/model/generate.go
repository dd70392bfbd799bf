package model

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// Generate returns one whole reply, streaming it if onText is not nil. A request
// that fails is sent again, in a simpler dialect if need be, unless some of its
// text has already been shown.
func (c *Client) Generate(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (modelapi.Reply, error) {
	if err := c.Ready(); err != nil {
		return modelapi.Reply{}, err
	}
	known := c.dialect.Load()
	g := generation{client: c, prompt: prompt, stream: onText != nil, dialect: *known}
	var reply modelapi.Reply
	err := c.retry(ctx, func() (err error) {
		for {
			text := &reasoningFilter{onText: onText}
			if reply, err = g.adapter().generate(ctx, prompt, text); err == nil {
				return nil
			}
			if f := asFailure(err); text.shown || !g.downgradeDialect(f) {
				f.transient = f.transient && !text.shown
				return f
			}
		}
	})
	if err != nil {
		return modelapi.Reply{}, c.publicError(suggestTrim(asFailure(err)))
	}
	if g.schemaMode() == asSchema && len(reply.Message.ToolCalls) == 0 && !json.Valid([]byte(reply.Message.Content)) {
		g.dialect.ignoresSchema = true
	}
	if g.dialect != *known && !g.oneOff {
		c.dialect.Store(new(g.dialect))
	}
	return reply, nil
}

// A generation is one call of Generate, which may take several requests.
type generation struct {
	client  *Client
	prompt  modelapi.Prompt
	stream  bool
	dialect dialect
	oneOff  bool // the dialect suits only this call, so the client does not keep it
}

// adapter returns the provider's llms.Model, set up for the current dialect.
func (g *generation) adapter() adapter {
	a := adapter{name: g.client.name, builtIn: true, schemaMode: g.schemaMode(), describeSchema: g.describesSchema()}
	if g.client.provider.name == providerAnthropic {
		a.llm = anthropicChat{g.client}
	} else {
		a.llm = openAIChat{g.client, g.dialect}
	}
	return a
}

func suggestTrim(f *failure) *failure {
	if f.overflows() {
		f.hint = "the prompt does not fit the model's context: shorten it with trim on this node, or a trim or summarize node"
	}
	return f
}

// A dialect is the form of request that a server accepts. "Compatible" servers
// differ, so a client starts with the best form and downgrades when refused.
type dialect struct {
	schemaMode       schemaMode
	ignoresSchema    bool // takes response_format, then answers in prose
	noStreamOptions  bool
	completionTokens bool // wants max_completion_tokens, not max_tokens
}

func (c *Client) firstDialect() *dialect {
	name := c.provider.name
	return &dialect{
		schemaMode:       c.provider.schemaMode,
		completionTokens: c.endpoint.hosted && (name == providerOpenAI || name == providerAzure),
	}
}

// downgradeDialect changes the dialect to avoid what the server complained
// of, and reports whether it changed. No change is ever undone, so the retries end.
func (g *generation) downgradeDialect(f *failure) bool {
	d := &g.dialect
	rejected := f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
	serverError := f.status == http.StatusInternalServerError || f.status == http.StatusNotImplemented
	switch {
	case !rejected && !serverError, f.overflows():
		return false
	case g.stream && !d.noStreamOptions && mentions(f.report, "stream_options", "include_usage"):
		d.noStreamOptions = true
	case g.prompt.MaxTokens > 0 && !d.completionTokens && mentions(f.report, "max_completion_tokens"):
		d.completionTokens = true
	case g.schemaMode() == asSchema || g.schemaMode() == asObject:
		aboutJSON := mentions(f.report, "response_format", "schema", "json_object", "grammar") ||
			rejected && mentions(f.quote, "json", "format", "structured", "output_config")
		if !aboutJSON {
			return false
		}
		d.schemaMode = g.schemaMode() + 1
		// If this schema was at fault, the next one may still be accepted.
		g.oneOff = g.oneOff || mentions(f.quote, "invalid schema", "too complex")
	default:
		return false
	}
	return true
}

// A schemaMode is a way to ask for JSON. The modes are in order from best to worst.
type schemaMode int

const (
	asSchema schemaMode = iota // the server enforces the schema
	asObject                   // the server enforces JSON, and the prompt has the schema
	inPrompt                   // only the prompt has the schema
	noSchema                   // the call asks for no JSON
)

func (g *generation) schemaMode() schemaMode {
	mode := g.dialect.schemaMode
	switch {
	case g.prompt.Schema == nil:
		return noSchema
	case g.client.provider.name == providerAnthropic && (mode != asSchema || !parseSchema(g.prompt.Schema).closed(false)):
		return inPrompt
	}
	return mode
}

// describesSchema reports whether the prompt must spell the schema out. A local
// server only constrains sampling, so its model would never see a description.
func (g *generation) describesSchema() bool {
	if mode := g.schemaMode(); mode != asSchema {
		return mode != noSchema
	}
	return g.dialect.ignoresSchema || !g.client.endpoint.hosted && bytes.Contains(g.prompt.Schema, []byte(`"description":"`))
}

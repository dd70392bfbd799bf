package model

import (
	"bytes"
	"net/http"
)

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

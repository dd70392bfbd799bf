package model

import "net/http"

// A dialect is the form of request that a server accepts. "Compatible" servers
// differ, so a client starts with the best form and gives way when refused.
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

// giveWay changes the dialect to avoid what the server complained of, and
// reports whether there was anything to change. Each change goes one way only.
func (x *exchange) giveWay(f *failure) bool {
	d := &x.dialect
	rejected := f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
	broke := f.status == http.StatusInternalServerError || f.status == http.StatusNotImplemented
	switch {
	case !rejected && !broke, f.overflows():
		return false
	case x.stream && !d.noStreamOptions && mentions(f.report, "stream_options", "include_usage"):
		d.noStreamOptions = true
	case x.prompt.MaxTokens > 0 && !d.completionTokens && mentions(f.report, "max_completion_tokens"):
		d.completionTokens = true
	case x.schemaMode() == asSchema || x.schemaMode() == asObject:
		blamed := mentions(f.report, "response_format", "schema", "json_object", "grammar") ||
			rejected && mentions(f.quote, "json", "format", "structured", "output_config")
		if !blamed {
			return false
		}
		d.schemaMode = x.schemaMode() + 1
		// One schema's fault says nothing of the next schema.
		x.oneOff = x.oneOff || mentions(f.quote, "invalid schema", "too complex")
	default:
		return false
	}
	return true
}

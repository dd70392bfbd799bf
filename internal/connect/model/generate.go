package model

import (
	"context"
	"encoding/json"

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

package model

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// Generate returns one whole reply, streaming it if onText is not nil. A request
// that fails is sent again, in another dialect if need be, unless some of its
// text has already been shown.
func (c *Client) Generate(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (modelapi.Reply, error) {
	if ctx.Value(keeperKey{}) != nil {
		return c.generateOrRecall(ctx, prompt, onText)
	}
	return c.generate(ctx, prompt, onText)
}

func (c *Client) generate(ctx context.Context, prompt modelapi.Prompt, onText func(string)) (modelapi.Reply, error) {
	if err := c.Ready(); err != nil {
		return modelapi.Reply{}, err
	}
	known := c.dialect.Load()
	g := generation{client: c, prompt: prompt, stream: onText != nil, dialect: *known}
	if err := g.prepare(ctx); err != nil {
		return modelapi.Reply{}, c.publicError(err)
	}
	var reply modelapi.Reply
	var previous *failure
	err := c.retry(ctx, func() (err error) {
		text := &reasoningFilter{onText: onText}
		if reply, err = g.send(ctx, text); err == nil {
			return nil
		}
		f := asFailure(err)
		f.transient, f.adapted = f.transient && !text.shown, !text.shown && g.adapt(f)
		if !f.adapted {
			g.files.explain(f, c.model, prompt.Messages)
		}
		switch {
		case f.unsent && previous != nil: // the run's error will name only the budget
			c.notify(c.publicError(previous).Error())
		case !f.answered && (f.isRateLimit() || f.adapted):
			engine.MeterOf(ctx).TurnedAway()
		default:
			previous = f
		}
		return f
	})
	if err != nil {
		return modelapi.Reply{}, c.publicError(suggestTrim(asFailure(err)))
	}
	if g.schemaMode() == asSchema && len(reply.Message.ToolCalls) == 0 && !json.Valid([]byte(reply.Message.Content)) {
		g.dialect.ignoresSchema = true
	}
	g.keepDialect(known)
	return reply, nil
}

// keepDialect has the client remember what this call has learned, and tells the user of a change that can affect replies.
func (g *generation) keepDialect(known *dialect) {
	c := g.client
	kept := g.dialect != *known && !g.oneOff && c.dialect.CompareAndSwap(known, new(g.dialect))
	if kept && g.dialect.noTemperature && !known.noTemperature {
		c.notify(fmt.Sprintf("model %s takes no temperature, so that is left out", c.name))
	}
	if (kept || g.oneOff) && g.dialect.pdfs != known.pdfs {
		c.notify(fmt.Sprintf("model %s refused a PDF, and is sent its text instead", c.name))
	}
}

// A generation is one call of Generate, which may take several requests.
type generation struct {
	client   *Client
	prompt   modelapi.Prompt
	files    attachments
	stream   bool
	dialect  dialect
	prepared bool
	oneOff   bool // the dialect suits only this call, so the client does not keep it
}

// prepare does what the dialect needs before a request. It runs again if the API or the form of PDFs has changed.
func (g *generation) prepare(ctx context.Context) error {
	g.prepared = true
	form := g.dialect.pdfs
	if g.dialect.api == ollamaAPI {
		form = pdfAsText
	}
	if err := g.files.open(ctx, g.prompt, form); err != nil {
		return err
	}
	if g.dialect.api == ollamaAPI {
		g.fitContext()
	}
	return g.checkOllamaSees(ctx)
}

func (g *generation) send(ctx context.Context, text *reasoningFilter) (modelapi.Reply, error) {
	if !g.prepared {
		if err := g.prepare(ctx); err != nil {
			return modelapi.Reply{}, err
		}
	}
	if g.choosesInJSON() {
		return g.adapter().chooseInJSON(ctx, g.prompt)
	}
	return g.adapter().generate(ctx, g.prompt, text)
}

func (g *generation) choosesInJSON() bool { return g.dialect.noForcing && forces(g.prompt) }

// adapter returns the provider's llms.Model, set up for the current dialect.
func (g *generation) adapter() adapter {
	a := adapter{
		name: g.client.name, price: g.client.price, builtIn: true, rules: g.dialect.historyRules, files: g.files,
		schemaMode: g.schemaMode(), describeSchema: g.describesSchema(),
	}
	switch server := (server{g.client, g.dialect, g.mayLoseMessages}); g.dialect.api {
	case messagesAPI:
		a.llm = builtIn{server, server.sendMessages}
	case responsesAPI:
		a.llm = builtIn{server, server.sendResponses}
	case ollamaAPI:
		a.llm = builtIn{server, server.sendOllama}
	default:
		a.llm = builtIn{server, server.sendChat}
	}
	return a
}

func suggestTrim(f *failure) *failure {
	if f.overflows() && f.files == nil {
		f.hint = "the prompt does not fit the model's context: shorten it with trim on this node, or a trim or summarize node"
	}
	return f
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
	mode, wanted := g.dialect.schemaMode, g.prompt.Schema
	if g.choosesInJSON() {
		wanted = choiceSchema(g.prompt)
	}
	switch {
	case wanted == nil:
		return noSchema
	case g.dialect.api == messagesAPI && (mode != asSchema || !parseSchema(wanted).closed(false)):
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
	return g.dialect.ignoresSchema || g.choosesInJSON() || !g.client.endpoint.hosted && bytes.Contains(g.prompt.Schema, []byte(`"description":"`))
}

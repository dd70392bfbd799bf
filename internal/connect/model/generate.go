package model

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/tmc/langchaingo/llms"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/nodes"
)

// Generate returns one whole reply, streaming it if onText is not nil.
func (c *Client) Generate(ctx context.Context, prompt nodes.Prompt, onText func(string)) (nodes.Reply, error) {
	if err := c.Ready(); err != nil {
		return nodes.Reply{}, err
	}
	known := c.dialect.Load()
	x := &exchange{client: c, format: openAIFormat{}, prompt: prompt, stream: onText != nil, dialect: *known}
	if c.provider.name == providerAnthropic {
		x.format = anthropicFormat{}
	}
	var reply nodes.Reply
	err := c.retry(ctx, func() (err error) {
		for {
			x.text = &speech{onText: onText}
			if reply, err = x.run(ctx); err == nil {
				return nil
			}
			if f := asFailure(err); x.text.shown || !x.giveWay(f) {
				f.transient = f.transient && !x.text.shown
				return f
			}
		}
	})
	if err != nil {
		return nodes.Reply{}, c.named(suggestTrim(asFailure(err)))
	}
	if x.schemaMode() == asSchema && len(reply.Message.ToolCalls) == 0 && !json.Valid([]byte(reply.Message.Content)) {
		x.dialect.ignoresSchema = true
	}
	if x.dialect != *known && !x.oneOff {
		c.dialect.Store(new(x.dialect))
	}
	return reply, nil
}

func suggestTrim(f *failure) *failure {
	if f.overflows() {
		f.hint = "the prompt does not fit the model's context: shorten it with trim on this node, or a trim or summarize node"
	}
	return f
}

// A format is a provider's chat API.
type format interface {
	path() string
	// llm returns langchaingo's client, with x as its HTTP client.
	llm(x *exchange) (llms.Model, error)
	// arrange puts a conversation in the shape that the client and API need.
	arrange(messages []value.Message) []value.Message
	// patch corrects the request that the client made from x.sent.
	patch(x *exchange, body object) error
	// read reads an answer, streamed or whole, passing its text to x.text. It
	// returns the rest as a plain response that the client decodes rightly.
	read(x *exchange, a *answer) ([]byte, error)
}

// An exchange is one call of Generate, and the HTTP client of langchaingo
// during it. It carries what llms.Model has no place for.
type exchange struct {
	client  *Client
	format  format
	prompt  nodes.Prompt
	stream  bool
	dialect dialect
	oneOff  bool // the dialect suits only this call

	// Of the current attempt:
	sent      []value.Message
	text      *speech
	keep      keepsake
	arguments []string // of Anthropic's tool calls, which langchaingo would round or fail on
	failure   error    // langchaingo flattens errors to strings
}

func (x *exchange) run(ctx context.Context) (nodes.Reply, error) {
	llm, err := x.format.llm(x)
	if err != nil {
		return nodes.Reply{}, err
	}
	x.sent, x.keep, x.arguments, x.failure = x.prompt.Messages, keepsake{}, nil, nil
	if x.describesSchema() {
		x.sent = withSchema(x.sent, x.prompt.Schema)
	}
	x.sent = x.format.arrange(x.sent)
	response, err := llm.GenerateContent(ctx, toContents(x.sent), withTools(x.prompt.Tools))
	if x.failure != nil {
		return nodes.Reply{}, x.failure
	} else if err != nil {
		return nodes.Reply{}, err
	}
	reply, err := toReply(x.client.name, x.prompt, response, x.text)
	for i := range min(len(x.arguments), len(reply.Message.ToolCalls)) {
		reply.Message.ToolCalls[i].Args = parseArguments(x.arguments[i])
	}
	reply.Message.ProviderData = x.client.seal(x.keep)
	return reply, err
}

// Do takes only the body of langchaingo's request. Its address and headers
// come from variables that it reads itself, whichever provider is meant.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	plain, err := x.send(request)
	if err != nil {
		x.failure = err
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(plain))}, nil
}

func (x *exchange) send(request *http.Request) (plain []byte, err error) {
	var body object
	data := make([]byte, request.ContentLength)
	if _, err := io.ReadFull(request.Body, data); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &body); err != nil {
		return nil, err
	}
	delete(body, "temperature") // langchaingo's defaults, not the flow's choices
	delete(body, "max_tokens")
	if err := x.format.patch(x, body); err != nil {
		return nil, err
	}
	if x.prompt.Temperature != nil {
		body.set("temperature", *x.prompt.Temperature)
	}
	if x.stream {
		body.set("stream", true)
	}
	err = x.client.post(request.Context(), x.format.path(), body, func(a *answer) (err error) {
		plain, err = x.format.read(x, a)
		return err
	})
	return plain, err
}

// addExtra applies the model's extra members. Those about tools are left out
// of a call without tools, where servers reject them.
func (x *exchange) addExtra(body object) {
	body.overlay(x.client.extra)
	if body["tools"] == nil {
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
	}
}

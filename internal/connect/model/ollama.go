package model

import (
	"context"
	"encoding/json"
	"math/bits"
	"net/http"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/connect/modelapi"
)

// Ollama's OpenAI endpoint silently drops the messages that do not fit its
// context, and cannot change that. Its own API can be told to fail instead, and
// to use a larger context.

// ollamaContext is the smallest context that Ollama chooses by itself, in tokens.
const ollamaContext = 4096

// neededContext returns a size that holds the prompt and a reply. It is a power
// of two, since Ollama reloads the model for each new size.
func (g *generation) neededContext() int {
	const usualReply = 2048 // with thinking
	reply := g.prompt.MaxTokens
	if reply == 0 {
		reply = usualReply
	}
	// The model's own tokenizer may cut finer than the estimate.
	return 1 << bits.Len(uint(estimateInput(g.prompt, g.files)*5/4+reply-1))
}

func (g *generation) fitContext() {
	if needed := g.neededContext(); needed > ollamaContext {
		g.dialect.contextSize = max(g.dialect.contextSize, needed)
	}
}

// mayLoseMessages reports whether the server, should it turn out to be Ollama, must be asked through its own API.
func (g *generation) mayLoseMessages() bool {
	return g.dialect.api == chatAPI && !g.dialect.apiFixed && (g.hasPictures() || g.neededContext() > ollamaContext)
}

func (g *generation) switchToOllama() bool {
	g.dialect.api, g.dialect.noForcing, g.prepared = ollamaAPI, true, false
	return true
}

func (g *generation) hasPictures() bool {
	return g.files.list(g.prompt.Messages, g.files.isPicture) != nil
}

// checkOllamaSees asks whether the model takes pictures. If it does not, Ollama answers as if it had been sent none.
func (g *generation) checkOllamaSees(ctx context.Context) error {
	c := g.client
	if g.dialect.api != ollamaAPI && c.provider.name != providerOllama || g.dialect.seesPictures || !g.hasPictures() {
		return nil
	}
	var shown struct{ Capabilities []string }
	// If it cannot say, as behind a proxy, the request is made all the same.
	_ = c.post(ctx, c.ollamaPath("api/show"), members{"model": c.model}, func(_ context.Context, body *responseBody) error {
		_, err := body.decode(&shown)
		return err
	})
	if g.dialect.seesPictures = slices.Contains(shown.Capabilities, "vision"); g.dialect.seesPictures || len(shown.Capabilities) == 0 {
		return nil
	}
	return &failure{problem: "cannot take " + g.files.describe(g.files.list(g.prompt.Messages, g.files.isPicture)), hint: noPicturesHint}
}

func (c *Client) ollamaPath(path string) string {
	if strings.HasSuffix(c.endpoint.base.Path, "/v1") {
		return "../" + path
	}
	return path
}

// enlargeContext doubles a context that was too small, up to four times the estimate.
func (g *generation) enlargeContext() bool {
	larger := 2 * max(g.dialect.contextSize, ollamaContext)
	if larger > 4*max(g.neededContext(), ollamaContext) || g.client.hasOllamaOption("num_ctx") {
		return false
	}
	g.dialect.contextSize = larger
	return true
}

func (c *Client) hasOllamaOption(name string) bool {
	return present(membersOf(ollamaExtra(c.extra)["options"])[name])
}

func (s server) sendOllama(ctx context.Context, r *chatRequest) error {
	err := s.post(ctx, s.ollamaPath("api/chat"), s.ollamaBody(r), ollamaReader{r}.read)
	if f := asFailureOrNil(err); f != nil && f.status == http.StatusNotFound {
		f.hint = "check the model's name with `ollama list`, and that the address is Ollama's own and serves /api/chat"
	}
	return err
}

type ollamaMessage struct {
	Role       string       `json:"role"`
	Content    string       `json:"content"`
	Images     [][]byte     `json:"images,omitempty"`
	Thinking   string       `json:"thinking,omitempty"`
	ToolCalls  []ollamaCall `json:"tool_calls,omitempty"`
	ToolName   string       `json:"tool_name,omitempty"`
	ToolCallID string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string        `json:"id,omitempty"`
	Function functionDelta `json:"function"`
}

func (s server) ollamaBody(r *chatRequest) members {
	messages := make([]ollamaMessage, len(r.messages))
	for i := range r.messages {
		m := &r.messages[i]
		messages[i] = ollamaMessage{Role: m.role, Content: m.text, Thinking: string(m.data.Message.Reasoning), ToolName: m.result.Name, ToolCallID: m.result.ToolCallID}
		for _, part := range m.content {
			if picture, ok := part.(filePart); ok {
				messages[i].Images = append(messages[i].Images, picture.Data)
			}
		}
		if m.content != nil {
			messages[i].Content = textOf(m.content)
		}
		for _, call := range m.calls {
			messages[i].ToolCalls = append(messages[i].ToolCalls, ollamaCall{call.ID, functionDelta{call.FunctionCall.Name, json.RawMessage(call.FunctionCall.Arguments)}})
		}
	}
	// It always streams, so that the timeout is for each piece and not for a slow machine's whole reply.
	body := members{"model": s.model, "messages": messages, "stream": true, "truncate": false, "shift": false}
	if len(r.Tools) > 0 && r.ToolChoice != modelapi.ChooseNone {
		body["tools"] = openAITools(r.Tools)
	}
	extra, options := ollamaExtra(s.extra), members{}
	body.overlay(extra)
	if s.dialect.contextSize > 0 {
		options["num_ctx"] = s.dialect.contextSize
	}
	options.overlay(membersOf(extra["options"]))
	if r.hasTemperature() {
		options["temperature"] = r.Temperature
	}
	if r.MaxTokens > 0 {
		options["num_predict"] = r.MaxTokens
	}
	body["options"] = options
	if r.schema != nil {
		body["format"] = r.schema
	} else if r.JSONMode {
		body["format"] = "json"
	}
	return body
}

// ollamaExtra moves the members that OpenAI's API has at the top, such as top_p, to where Ollama's has them.
func ollamaExtra(extra object) object {
	moved, options := object{}, membersOf(extra["options"])
	for name, member := range extra {
		switch {
		case name == "options":
		case name == "think", name == "keep_alive", name == "format", name == "truncate", name == "shift", name == "tools":
			moved[name] = member
		case name == "reasoning_effort" && string(member) == `"none"`:
			moved["think"] = encode(false)
		case name == "reasoning_effort":
			moved["think"] = member
		case name == "max_tokens":
			options["num_predict"] = member
		case name == "stop" && member[0] == '"':
			options[name] = encode([]json.RawMessage{member})
		default:
			options[name] = member
		}
	}
	moved["options"] = encode(options)
	return moved
}

// An ollamaReader reads a stream of JSON lines, or the one object that stands for them.
type ollamaReader struct{ *chatRequest }

func (r ollamaReader) read(ctx context.Context, body *responseBody) error {
	var thinking []byte
	err := body.lines(func(data string) (last bool, err error) {
		var chunk struct {
			Error   json.RawMessage
			Message *ollamaMessage
			Done    bool
			Reason  string `json:"done_reason"`
			Input   int    `json:"prompt_eval_count"`
			Output  int    `json:"eval_count"`
		}
		switch err := decodeJSON([]byte(data), &chunk); {
		case err != nil:
			return false, err
		case present(chunk.Error):
			return false, reportedFailure(chunk.Error)
		case chunk.Message == nil && !chunk.Done:
			return false, unreadable([]byte(data))
		case chunk.Message == nil:
			chunk.Message = &ollamaMessage{}
		}
		r.stopReason, r.tokens = chunk.Reason, tokenCounts{input: chunk.Input, output: chunk.Output}
		thinking = append(thinking, chunk.Message.Thinking...)
		for _, call := range chunk.Message.ToolCalls {
			r.calls = append(r.calls, functionCall(call.ID, call.Function.Name, call.Function.text()))
		}
		return chunk.Done, r.streamText(ctx, chunk.Message.Content)
	})
	if len(r.Tools) > 0 {
		r.data.Message.Reasoning = lenientText(thinking)
	}
	return err
}

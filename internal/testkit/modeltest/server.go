// Package modeltest is a loopback mock of an OpenAI-compatible server, for
// tests and benchmarks only.
package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Server answers /v1/chat/completions, /v1/embeddings and /v1/rerank.
type Server struct {
	URL string // ends in /v1

	server *httptest.Server
	answer func(Request) Response

	mu       sync.Mutex
	requests []Request
	embed    func(text string) []float32
	rerank   func(query, text string) float64
}

// Start returns a running server that stops when the test ends. Requests that
// arrive together call answer concurrently.
func Start(tb testing.TB, answer func(Request) Response) *Server {
	tb.Helper()
	s := New(answer)
	tb.Cleanup(s.Close)
	return s
}

// New returns a running server, which the caller must close.
func New(answer func(Request) Response) *Server {
	s := &Server{answer: answer}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL + "/v1"
	return s
}

// Close stops the server, ending any delayed answers.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// OnEmbed makes the server answer /embeddings. It returns s.
func (s *Server) OnEmbed(embed func(text string) []float32) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.embed = embed
	return s
}

// OnRerank makes the server answer /rerank. It returns s.
func (s *Server) OnRerank(score func(query, text string) float64) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rerank = score
	return s
}

// Requests returns the requests so far, to any path, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := parseRequest(r, body)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	embed, rerank := s.embed, s.rerank
	s.mu.Unlock()

	results := make([]members, len(request.Texts))
	switch {
	case request.Path == "/v1/chat/completions" && s.answer != nil:
		s.answer(request).write(r.Context(), w, request)
	case request.Path == "/v1/embeddings" && embed != nil:
		for i, text := range request.Texts {
			results[i] = members{"index": i, "embedding": embed(text)}
		}
		writeJSON(w, http.StatusOK, members{"data": results})
	case request.Path == "/v1/rerank" && rerank != nil:
		for i, text := range request.Texts {
			results[i] = members{"index": i, "relevance_score": rerank(request.Query, text)}
		}
		writeJSON(w, http.StatusOK, members{"results": results})
	default:
		writeError(w, http.StatusNotFound, "this mock does not serve "+request.Path)
	}
}

type members = map[string]any

func writeJSON(w http.ResponseWriter, status int, body members) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) //nolint:errchkjson // The client may have left.
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Retry-After", "0") // so that retries do not slow a test
	writeJSON(w, status, members{"error": members{"message": message}})
}

// A Request is what a client sent.
type Request struct {
	Path     string
	Model    string
	Messages []Message
	Tools    []Tool
	Schema   json.RawMessage // of response_format
	Stream   bool
	Texts    []string // to embed or rerank
	Query    string   // to rerank for
	Header   http.Header
	Body     []byte
}

// Last returns the request's last message, or an empty one.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// A Message is one entry of a Request's conversation.
type Message struct {
	Role       string
	Content    string
	ToolCalls  []ToolCall `json:"tool_calls"`
	ToolCallID string     `json:"tool_call_id"`
}

// A ToolCall is a call in a Message or a Response.
type ToolCall struct {
	ID   string // may be empty in a Response
	Name string
	Args string // JSON text, sent as it is
}

// UnmarshalJSON reads the wire form.
func (c *ToolCall) UnmarshalJSON(data []byte) error {
	var wire struct {
		ID       string
		Function struct{ Name, Arguments string }
	}
	err := json.Unmarshal(data, &wire)
	*c = ToolCall{ID: wire.ID, Name: wire.Function.Name, Args: wire.Function.Arguments}
	return err
}

// A Tool is one that a Request offers.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

func parseRequest(r *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model, Query     string
		Messages         []Message
		Tools            []struct{ Function Tool }
		Stream           bool
		Input, Documents []string
		Format           struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	err := json.Unmarshal(body, &wire)
	request := Request{
		Path: r.URL.Path, Model: wire.Model, Messages: wire.Messages, Schema: wire.Format.JSONSchema.Schema,
		Stream: wire.Stream, Texts: slices.Concat(wire.Input, wire.Documents), Query: wire.Query, Header: r.Header, Body: body,
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function)
	}
	return request, err
}

// A Response is what the server answers to a chat request. It is streamed a
// word at a time if the request asks. Its usage counts a token for each word.
type Response struct {
	Text      string // with a Status, the error's message
	ToolCalls []ToolCall
	Status    int           // an HTTP error to send instead, with Retry-After: 0
	Delay     time.Duration // before the first byte
	Cut       bool          // the connection drops after the text
}

func (r Response) write(ctx context.Context, w http.ResponseWriter, request Request) {
	select {
	case <-time.After(r.Delay):
	case <-ctx.Done():
		return
	}
	switch {
	case r.Status != 0 && r.Status != http.StatusOK:
		writeError(w, r.Status, cmp.Or(r.Text, http.StatusText(r.Status)))
	case request.Stream:
		r.stream(w, request)
	case r.Cut:
		send(w, `{"choices":[{"message":`)
		panic(http.ErrAbortHandler)
	default:
		message := members{"role": "assistant", "content": r.Text, "tool_calls": r.calls()}
		writeJSON(w, http.StatusOK, r.finalChunk("message", message, request))
	}
}

func (r Response) stream(w http.ResponseWriter, request Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(chunk members) {
		data, _ := json.Marshal(chunk) //nolint:errchkjson // Only strings and numbers.
		send(w, "data: "+string(data)+"\n\n")
	}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		event(members{"choices": []members{{"delta": members{"content": word}}}})
	}
	if r.Cut {
		panic(http.ErrAbortHandler)
	}
	event(r.finalChunk("delta", members{"tool_calls": r.calls()}, request))
	send(w, "data: [DONE]\n\n")
}

// send ignores errors, which mean that the client has left.
func send(w http.ResponseWriter, text string) {
	_, _ = fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

func (r Response) calls() []members {
	var calls []members
	for i, call := range r.ToolCalls {
		calls = append(calls, members{
			"index": i, "id": call.ID, "type": "function", "function": members{"name": call.Name, "arguments": call.Args},
		})
	}
	return calls
}

func (r Response) finalChunk(key string, message members, request Request) members {
	reason := "stop"
	if len(r.ToolCalls) > 0 {
		reason = "tool_calls"
	}
	input, output := 0, len(strings.Fields(r.Text))+len(r.ToolCalls)
	for _, m := range request.Messages {
		input += len(strings.Fields(m.Content))
	}
	return members{
		"model":   request.Model,
		"choices": []members{{"index": 0, key: message, "finish_reason": reason}},
		"usage":   members{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output},
	}
}

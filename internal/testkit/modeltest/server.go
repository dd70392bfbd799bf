// Package modeltest is a loopback stand-in for a model's provider, for tests and
// benchmarks only. It refuses the histories that the providers refuse, and
// test/clients has their own SDKs read its replies.
package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// A Server answers chat in each of the apis, and /v1/embeddings and /v1/rerank.
type Server struct {
	URL string // ends in /v1

	server *httptest.Server
	answer func(Request) Response

	mu       sync.Mutex
	requests []Request
	refusals []string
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

// Refusals returns what was wrong with each request that broke its API's rules. Those are not among Requests.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	if r.URL.Path == "/api/show" { // Ollama's description of a model
		writeJSON(w, http.StatusOK, members{"capabilities": []string{"completion", "tools", "vision"}})
		return
	}
	api := apis[r.URL.Path]
	request, err := parseRequest(r, body, api)
	s.mu.Lock()
	if err != nil {
		s.refusals = append(s.refusals, err.Error())
		s.mu.Unlock()
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	s.requests = append(s.requests, request)
	embed, rerank := s.embed, s.rerank
	s.mu.Unlock()

	results := make([]members, len(request.Texts))
	switch {
	case api != nil && s.answer != nil:
		s.answer(request).write(r.Context(), w, request, api)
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
	writeJSON(w, status, members{"error": members{"message": message}})
}

// An api is one protocol for chat.
type api interface {
	// parse fills in the request's Messages, Tools and Schema, or returns why the provider would refuse it.
	parse(body gjson.Result, request *Request) error
	whole(Response, Request) members
}

// An eventAPI is an api that streams server-sent events.
type eventAPI interface {
	// events parts them where the text ends, for a stream that is cut.
	events(Response, Request) (text, rest []members)
}

var apis = map[string]api{"/v1/chat/completions": chatAPI{}, "/v1/responses": responsesAPI{}, "/v1/messages": messagesAPI{}, "/api/chat": ollamaAPI{}}

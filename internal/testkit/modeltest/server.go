// Package modeltest is a loopback mock of an OpenAI-compatible server, for
// tests and benchmarks only.
package modeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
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

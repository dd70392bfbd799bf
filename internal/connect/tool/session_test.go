package tool_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/internal/connect/tool"
)

// A sessionServer speaks a version of MCP that has sessions. Its tool gives the argument result as its result.
type sessionServer struct {
	notFound string // the body of a 404

	mu              sync.Mutex
	session, starts int
	calls           int
	forgetful       bool // it forgets each session before its first call
}

func (s *sessionServer) restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.session = 0
}

func (s *sessionServer) counts() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Sprintf("%d sessions, %d calls", s.starts, s.calls)
}

func (s *sessionServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct{ Arguments struct{ Result string } }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	answer := func(result string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "result": %s}`, request.ID, result)
	}
	switch session := r.Header.Get("Mcp-Session-Id"); {
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
	case request.Method == "initialize":
		s.starts++
		s.session = s.starts
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(s.session))
		answer(`{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}`)
	case session == "":
		w.WriteHeader(http.StatusBadRequest)
	case session != fmt.Sprint(s.session) || s.forgetful && request.Method == "tools/call":
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, s.notFound, cmp.Or(string(request.ID), "null"))
	case request.Method == "tools/list":
		answer(`{"tools": [{"name": "act", "inputSchema": {"type": "object"}}]}`)
	case request.Method != "tools/call":
		w.WriteHeader(http.StatusAccepted)
	case request.Params.Arguments.Result == "crash": // the client then tries to resume the stream
		s.calls, s.session = s.calls+1, 0
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n")
	default:
		s.calls++
		answer(request.Params.Arguments.Result)
	}
}

var saysDone = args{"result": `{"content": [{"type": "text", "text": "done"}]}`}

func TestAForgottenSessionIsReplacedAndNoCallRunsTwice(t *testing.T) {
	for _, notFound := range []string{"no session for %s", `{"jsonrpc": "2.0", "id": %s, "error": {"code": -32001, "message": "Session not found"}}`} {
		for _, path := range []string{"/", "/moved"} {
			server := &sessionServer{notFound: notFound}
			r := newMCPRig(t, "mcp: {url: "+serve(t, server.ServeHTTP)+path+"}")
			equal(t, r.call(saysDone), "done")
			server.restart()
			equal(t, r.call(saysDone), "done")
			equal(t, server.counts(), "2 sessions, 2 calls")

			contains(t, r.call(args{"result": "crash"}), "may have taken effect")
			equal(t, server.counts(), "2 sessions, 3 calls")
			equal(t, r.call(saysDone), "done")
		}
	}
}

func TestCallsAtOnceShareTheNewSession(t *testing.T) {
	server := &sessionServer{notFound: "no session for %s"}
	client := tool.NewServer(tool.ServerConfig{URL: serve(t, server.ServeHTTP)})
	defer client.Close()
	for range 20 {
		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() {
				if _, err := client.Call(t.Context(), 100, "act", saysDone, "key"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		server.restart()
	}
	equal(t, server.counts(), "20 sessions, 200 calls")
}

func TestAServerThatKeepsNoSessionIsGivenUp(t *testing.T) {
	server := &sessionServer{notFound: "no session for %s", forgetful: true}
	got := newMCPRig(t, "mcp: {url: "+serve(t, server.ServeHTTP)+"}").call(saysDone)
	equal(t, got, "tool: tool act: the MCP server answered 404 for a session that it had just begun")
	equal(t, server.counts(), "2 sessions, 0 calls")
}

func TestTheStructuredResultIsTheResult(t *testing.T) {
	r := newMCPRig(t, "mcp: {url: "+serve(t, new(sessionServer).ServeHTTP)+"}")
	for _, c := range []struct{ text, structured, want string }{
		{"It is mild.", `{"degrees": 18, "id": 12345678901234567891}`, `{"degrees":18,"id":12345678901234567891}`},
		{`{"b": 1, "a": 2}`, `{"a": 2, "b": 1}`, `{"b": 1, "a": 2}`},
		{`{"result": 1}`, `{"result": 1}`, `{"result": 1}`},
		{"a\nb", `{"result": ["a", "b"]}`, `["a","b"]`},
		{"a\nb", `["a", "b"]`, `["a","b"]`},
		{"a note", `{"content": "a note"}`, "a note"},
		{"Found one.", `{"orders": [7]}`, `{"orders":[7]}`},
		{"Saved.", `{}`, "Saved."},
		{"Saved.", `null`, "Saved."},
	} {
		equal(t, r.call(args{"result": fmt.Sprintf(`{"content": [{"type": "text", "text": %q}], "structuredContent": %s}`, c.text, c.structured)}), c.want)
	}
	contains(t, r.call(args{"result": `{"content": [], "structuredContent": {"code": 7}, "isError": true}`}), `reports an error: {"code":7}`)
}

func TestPythonsOwnServerGivesListsAsLists(t *testing.T) {
	python := os.Getenv("GRAPHRUN_TEST_PYTHON")
	if python == "" {
		t.Skip("GRAPHRUN_TEST_PYTHON does not name a Python with the package mcp")
	}
	const server = `
from mcp.server.mcpserver import MCPServer
server = MCPServer("test")
@server.tool()
def act(words: list[str]) -> list[str]:
    return words
server.run()
`
	r := newRigCalling(t, "it/act", fmt.Sprintf("timeout: 2m, mcp: {command: [%q, -c, %q]}", python, server), dsl.Options{})
	equal(t, r.call(args{"words": []any{"a", "b\nc"}}), `["a","b\nc"]`)
	equal(t, r.call(args{"words": []any{"a"}}), `["a"]`)
	equal(t, r.call(args{"words": []any{}}), `[]`)
}

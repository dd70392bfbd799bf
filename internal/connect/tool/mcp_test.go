package tool_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

type order struct {
	Do string `json:"do"`
	To string `json:"to,omitempty"`
}

func newMCPServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "act"}, func(ctx context.Context, request *mcp.CallToolRequest, in order) (*mcp.CallToolResult, any, error) {
		text := fmt.Sprint(os.Getpid())
		switch in.Do {
		case "key":
			text = fmt.Sprint(request.Params.Meta["graphrun/idempotency-key"])
		case "secrets":
			text = os.Getenv("TOKEN") + "," + os.Getenv("OPENAI_API_KEY")
		case "header":
			text = request.Extra.Header.Get("Authorization")
		case "fail":
			return nil, nil, errors.New("no such order")
		case "crash":
			os.Exit(1)
		case "hang":
			<-ctx.Done()
		case "spawn":
			_ = exec.Command(os.Args[0], "as", "child", in.To).Start()
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
	return server
}

func newMCPRig(t *testing.T, definition string) *rig {
	return newRigCalling(t, "it/act", definition, dsl.Options{Getenv: func(name string) string { return map[string]string{"KEY": "shop-key"}[name] }})
}

func TestAnMCPProgramServesManyCallsAndEndsWithTheFlow(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-usual")
	r := newMCPRig(t, `mcp: {command: [SELF, mcp], env: {TOKEN: "${env.KEY}"}}`)
	process := r.call(args{"do": "pid"})
	equal(t, r.call(args{"do": "secrets"}), "[redacted],")
	equal(t, r.call(args{"do": "fail"}), "tool: tool act: the MCP server reports an error: no such order")
	contains(t, r.call(args{"do": 1}), "type: tool act: wrong arguments: at do:")
	equal(t, r.call(args{"do": "pid"}), process)

	var key string
	result := r.start(t.Context(), args{"do": "key"}, engine.Options{Observe: func(e engine.Event) {
		if e.Kind == engine.EventCall && e.Call.Kind == engine.ToolCall {
			key = e.Call.Key
		}
	}})
	equal(t, outcome(result), key)

	l := newLifeline(t)
	r.call(args{"do": "spawn", "to": l.address})
	child := <-l.connected
	r.flow.Close()
	expectEnded(t, child)
}

func TestAnMCPProgramThatDiesIsStartedAgain(t *testing.T) {
	r := newMCPRig(t, "mcp: {command: [SELF, mcp]}")
	first := r.call(args{"do": "pid"})
	contains(t, r.call(args{"do": "crash"}), "the MCP server gave no result", "may have taken effect")
	if second := r.start(t.Context(), args{"do": "pid"}, engine.Options{}); second.Failure != nil || outcome(second) == first {
		t.Errorf("after the crash of %s: %s", first, outcome(second))
	}
}

func TestAnMCPServersFaultIsNamed(t *testing.T) {
	contains(t, newMCPRig(t, "mcp: {command: [./absent]}").call(args{}), "cannot start ./absent")
	contains(t, newMCPRig(t, `mcp: {command: [SELF, fail], env: {TOKEN: "${env.KEY}"}}`).call(args{}), "cannot connect", "no such order [redacted]")
	contains(t, newMCPRig(t, "timeout: 50ms, mcp: {command: [SELF, echo]}").call(args{}), "timed out after 50ms")
	contains(t, newRigCalling(t, "atc", "mcp: {command: [SELF, mcp], only: [atc]}", dsl.Options{}).call(args{}), `no tool "atc"`, "act")
}

func TestAnMCPServerOverHTTP(t *testing.T) {
	server := newMCPServer()
	base := serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)
	r := newMCPRig(t, `mcp: {url: `+base+`, headers: {Authorization: "Bearer ${env.KEY}"}}`)
	equal(t, r.call(args{"do": "header"}), "Bearer [redacted]")
	ctx, interrupt := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer interrupt()
	equal(t, string(r.start(ctx, args{"do": "hang"}, engine.Options{}).Status), "unfinished")
	equal(t, r.call(args{"do": "header"}), "Bearer [redacted]")

	moved := serve(t, http.RedirectHandler(bystander(t), http.StatusTemporaryRedirect).ServeHTTP)
	contains(t, newMCPRig(t, "mcp: {url: "+moved+"}").call(args{}), "not the declared host")
}

func TestOfflineAnMCPToolIsMockedWithoutItsServer(t *testing.T) {
	r := newRigCalling(t, "act", "mcp: {command: [./absent]}, only: [act]", dsl.Options{Offline: true})
	mock := func(engine.Caller) engine.Caller {
		return func(_ context.Context, call engine.Call) (engine.Response, error) {
			return engine.Response{Value: call.Name + value.JSON(call.Body)}, nil
		}
	}
	equal(t, outcome(r.start(t.Context(), args{"a": 1}, engine.Options{Around: mock})), `act{"a":1}`)
}

func TestTheReferenceFilesystemServerIsListedAndCalled(t *testing.T) {
	program := os.Getenv("GRAPHRUN_TEST_MCP_FILESYSTEM")
	if program == "" {
		t.Skip("GRAPHRUN_TEST_MCP_FILESYSTEM does not name mcp-server-filesystem, of @modelcontextprotocol/server-filesystem")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "note.txt"), []byte("明天下雨"), 0o600); err != nil {
		t.Fatal(err)
	}
	model := modeltest.New(func(request modeltest.Request) modeltest.Response {
		if len(request.Messages) > 1 {
			return modeltest.Response{Text: "Read."}
		}
		return modeltest.Response{ToolCalls: []modeltest.ToolCall{
			{Name: "read_text_file", Args: `{"path": "note.txt"}`}, {Name: "read_text_file", Args: `{"path": "absent"}`}, {Name: "read_text_file", Args: `{}`},
		}}
	})
	defer model.Close()
	flow, err := dsl.Compile(dsl.Source{Path: filepath.Join(dir, "files.yaml"), Data: fmt.Appendf(nil, `version: 1
tools:
  files: {mcp: {command: [%q, .]}}
state: {messages: messages}
nodes:
  ask: {type: llm, tools: [files]}
  act: {type: tools}
  tell: {type: llm}
edges: [{from: START, to: ask}, {from: ask, to: act}, {from: act, to: tell}]
`, program)}, dsl.Options{Model: "openai/mock", BaseURL: model.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer flow.Close()
	result, err := engine.NewRunner(flow.Graph, store.InMemory()).Start(t.Context(), engine.Input{Target: engine.Target{Thread: "t"}, Message: "Read it."}, engine.Options{})
	if err != nil || result.Failure != nil {
		t.Fatal(err, result)
	}
	requests := model.Requests()
	if !slices.ContainsFunc(requests[0].Tools, func(tool modeltest.Tool) bool { return tool.Name == "list_directory" && tool.Description != "" }) {
		t.Errorf("the model was offered %v", requests[0].Tools)
	}
	results := requests[1].Messages[2:]
	equal(t, results[0].Content, "明天下雨")
	contains(t, results[1].Content, "error: the MCP server reports an error", "ENOENT")
	contains(t, results[2].Content, "error: wrong arguments", "path")
}

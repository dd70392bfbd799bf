package tool_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/testkit/filetest"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

const secretKey = "sk-0123456789abcdef"

// fileServer answers HTTP tools by their path, and MCP at /mcp.
func fileServer(t *testing.T) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "snap"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.TextContent{Text: "Here it is."},
			&mcp.ImageContent{MIMEType: "image/png", Data: filetest.Picture(200)},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///notes/list.csv", Blob: []byte("item,price\nrye,3\n")}},
		}}, nil, nil
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	serve := func(path, header, text string, body []byte) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(header, text)
			_, _ = w.Write(body)
		})
	}
	serve("/chart.png", "Content-Type", "text/plain", filetest.Picture(300_000))
	serve("/bill", "Content-Disposition", `attachment; filename="../May.pdf"`, []byte("%PDF-1.4\n"))
	serve("/car", "X-Make", "any", []byte("BMW 320"))
	serve("/leak", "X-Make", "any", append(filetest.Picture(200), secretKey...))
	serve("/huge", "X-Make", "any", filetest.Picture(32<<20+1))
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site.URL
}

func runFlow(t *testing.T, text string, options dsl.Options) *engine.Result {
	t.Helper()
	options.Getenv = func(name string) string { return map[string]string{"API_KEY": secretKey}[name] }
	flow, err := dsl.Compile(dsl.Source{Path: "files.yaml", Data: []byte("version: 1\nedges: [{from: START, to: go}]\n" + text)}, options)
	if err != nil {
		t.Fatal(err)
	}
	defer flow.Close()
	result, err := engine.NewRunner(flow.Graph, store.InMemory()).Start(t.Context(), engine.Input{Message: "Hi"}, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAnHTTPResponseThatIsNoTextIsAFile(t *testing.T) {
	url := fileServer(t)
	for _, c := range []struct{ path, into, want string }{
		{"/chart.png", "file", `"media_type":"image/png","name":"chart.png","size":300000`},
		{"/bill", "list<file>", `"media_type":"application/pdf","name":"May.pdf"`},
		{"/bill", "string", `"name":"May.pdf"`},
		{"/car", "string", "BMW 320"},
		{"/leak", "file", "holds a secret"},
		{"/huge", "file", "larger than the limit of 32 MiB"},
	} {
		result := runFlow(t, `tools: {get: {http: {url: "`+url+c.path+`", headers: {X-Key: "${env.API_KEY}"}}}}
state: {got: `+c.into+`}
nodes: {go: {type: call, tool: get, into: got}}`, dsl.Options{})
		got := value.Text(result.State["got"])
		if result.Failure != nil {
			got = result.Failure.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s into %s: got %.200s, want %s", c.path, c.into, got, c.want)
		}
	}
}

func TestAModelSeesTheFilesOfAnMCPTool(t *testing.T) {
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Response {
		if len(r.Messages) == 1 {
			return modeltest.Response{ToolCalls: []modeltest.ToolCall{{Name: "snap", Args: "{}"}}}
		}
		return modeltest.Response{Text: "A chart."}
	})
	result := runFlow(t, `tools: {camera: {mcp: {url: "`+fileServer(t)+`/mcp"}}}
state: {messages: messages}
nodes: {go: {type: agent, tools: [camera]}}`, dsl.Options{Model: "openai/mock", BaseURL: model.URL})
	if result.Failure != nil {
		t.Fatal(result.Failure)
	}
	if got := value.Text(result.State["messages"].([]value.Message)[2]); got != `tool: Here it is. [file "file.png"] [file "list.csv"]` {
		t.Errorf("the tool's message is %s", got)
	}
	if sent := string(model.Requests()[1].Body); !strings.Contains(sent, "[image/png 200 bytes]") || !strings.Contains(sent, "| rye | 3 |") {
		t.Errorf("the model was sent %s", sent)
	}
}

func TestACallWhoseFileCannotBeKeptIsNotMadeAgain(t *testing.T) {
	var calls atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = w.Write(filetest.Picture(200)[:20])
	}))
	defer site.Close()
	result := runFlow(t, `tools: {pay: {http: {url: "`+site.URL+`", method: POST}}}
state: {receipt: file}
nodes: {go: {type: call, tool: pay, into: receipt, retry: {attempts: 2, backoff: 1ms}}}`, dsl.Options{})
	if result.Failure == nil || !strings.Contains(result.Failure.Error(), "the call was made") || calls.Load() != 1 {
		t.Errorf("%d calls ended with %v", calls.Load(), result.Failure)
	}
}

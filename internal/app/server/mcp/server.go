// Package mcp offers flows as the tools of the Model Context Protocol, on
// standard input and output, or over HTTP.
package mcp

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/internal/service/catalog"
)

type object = map[string]any

const watchInterval = 300 * time.Millisecond

// Config is what a Server needs.
type Config struct {
	Flows   *catalog.Catalog
	Watch   bool // the flows may be reloaded
	Version string
	Log     *slog.Logger

	// Owner is the user of a new thread whose caller is the operator. If it is empty, the thread gets one of its own.
	Owner string
	// HowToDecide tells the operator where to answer a question that needs a person. By default that is the studio.
	HowToDecide func(flow *catalog.Flow, thread, question string) string
}

// A Server runs its flows through the service's queue, which must have been started.
type Server struct {
	config   Config
	protocol *sdk.Server
	http     httpTransport
	local    caller // on standard input

	open  context.Context // ends with Close
	close context.CancelFunc

	mu    sync.Mutex
	tools map[string]*catalog.Flow // by tool name; replaced, never changed
}

// New returns a Server, which must be closed.
func New(config Config) *Server {
	s := &Server{config: config}
	s.open, s.close = context.WithCancel(context.Background())
	s.protocol = sdk.NewServer(&sdk.Implementation{Name: "graphrun", Version: config.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: config.Watch}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" }, // schemas depend on who asks
	})
	s.protocol.AddReceivingMiddleware(s.receive)
	s.http.init(s.protocol)
	s.registerTools()
	if config.Watch {
		go s.watch()
	}
	return s
}

// Close ends the streams of notifications, and the calls that wait for a person, whose threads go on waiting.
func (s *Server) Close() { s.close() }

func (s *Server) watch() {
	for {
		select {
		case <-time.After(watchInterval):
			s.registerTools()
		case <-s.open.Done():
			return
		}
	}
}

// registerTools gives the SDK the names of the flows that are new or edited, and it tells the clients.
// The rest of a tool is filled in for whoever lists it.
func (s *Server) registerTools() {
	tools := map[string]*catalog.Flow{}
	for _, flow := range s.config.Flows.Served() {
		tools[toolName(flow.Graph.Name)] = flow
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, flow := range tools {
		if s.tools[name] != flow {
			s.protocol.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}}, s.handlerOf(flow.Graph.Name))
		}
	}
	for name := range s.tools {
		if tools[name] == nil {
			s.protocol.RemoveTools(name)
		}
	}
	s.tools = tools
}

// receive sees every message of a client.
func (s *Server) receive(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil { // the SDK calls this on a goroutine of its own
				result, err = nil, fmt.Errorf("internal error: %v", cause)
				s.config.Log.Error("an MCP request failed", "method", method, "error", err)
			}
		}()
		if result, err = next(ctx, method, request); err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case *sdk.ListToolsResult:
			result.Tools = s.describeTools(s.callerOf(request), result.Tools)
		case *sdk.InitializeResult:
			s.http.sessions.add(s.callerOf(request).name(), request.GetSession().(*sdk.ServerSession))
		}
		return result, nil
	}
}

func (s *Server) describeTools(who caller, registered []*sdk.Tool) []*sdk.Tool {
	s.mu.Lock()
	flows := s.tools
	s.mu.Unlock()
	tools := []*sdk.Tool{}
	for _, tool := range registered {
		if flow := flows[tool.Name]; flow != nil {
			tools = append(tools, who.toolOf(flow.Graph))
		}
	}
	return tools
}

package tool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// shutdownTimeout is how long a server may take to exit or to close its session.
const shutdownTimeout = time.Second

// A ServerConfig says how to reach an MCP server: over streamable HTTP if it
// has a URL, else over a program's standard input and output.
type ServerConfig struct {
	URL     string
	Headers map[string]any
	Program Program
}

// A Server is an MCP server. It connects on first use, and again if the
// connection is lost. It is safe for concurrent use.
type Server struct {
	config  ServerConfig
	lock    chan struct{} // a channel, so that waiting for it can be cancelled
	current *connection
}

// NewServer returns a Server, and starts nothing.
func NewServer(config ServerConfig) *Server {
	return &Server{config: config, lock: make(chan struct{}, 1)}
}

type connection struct {
	session   *mcp.ClientSession
	listed    atomic.Pointer[[]any]
	lost      atomic.Bool
	expired   atomic.Bool // the server no longer knows the session
	abandoned atomic.Bool // a call was cancelled, so the server may be too busy to exit by itself

	stderr     *capture
	exited     chan struct{} // nil unless the server is our child process
	closeStdin func()
	kill       func() // kills the program and its children
}

func (s *Server) connect(ctx context.Context, keep int) (*connection, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.current != nil && !s.current.lost.Load() {
		return s.current, nil
	}
	s.disconnect()
	c := &connection{stderr: &capture{keep: keep}}
	transport, err := s.transport(c)
	if err != nil {
		return nil, err
	}
	if err := c.open(ctx, transport); err != nil {
		return nil, err
	}
	s.current = c
	return c, nil
}

func (c *connection) open(ctx context.Context, transport mcp.Transport) (err error) {
	if c.kill != nil {
		defer context.AfterFunc(ctx, c.kill)() // or a program that never reads would block the handshake
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "graphrun", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		c.close()
		return c.wrapError("cannot connect to the MCP server", err)
	}
	go func() {
		_ = c.session.Wait() // the calls under way report the cause
		c.lost.Store(true)
	}()
	return nil
}

func (s *Server) transport(c *connection) (mcp.Transport, error) {
	if s.config.URL == "" {
		return c.start(s.config.Program)
	}
	header := http.Header{}
	if err := setHeaders(header, s.config.Headers); err != nil {
		return nil, err
	}
	client := &http.Client{Transport: httpTransport{header, c}, CheckRedirect: checkRedirect}
	return &mcp.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxEventSize: maxMessage}, nil
}

// start does what the SDK's CommandTransport would, but in a process group.
func (c *connection) start(p Program) (mcp.Transport, error) {
	cmd, err := p.command()
	if err != nil {
		return nil, err
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, childStdout, err := os.Pipe() // Wait would close a StdoutPipe before its last answer is read
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childStdout.Close()
	cmd.Stdout, cmd.Stderr = childStdout, c.stderr
	group, err := startGroup(cmd)
	if err != nil {
		return nil, errors.Join(cannotStart(p.Argv[0], err), stdout.Close())
	}
	alive, kill := context.WithCancel(context.Background())
	c.exited, c.kill, c.closeStdin = make(chan struct{}), kill, func() { _ = stdin.Close() }
	go func() {
		_ = group.wait(alive, cmd) // its standard error says more than its status
		group.kill()
		group.release()
		close(c.exited)
	}()
	return &mcp.IOTransport{Reader: stdout, Writer: stdin, MaxLineLength: maxMessage}, nil
}

// wrapError notes whether the connection is lost, and if so adds the program's standard error.
func (c *connection) wrapError(problem string, err error) error {
	if errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, mcp.ErrSessionMissing) {
		c.lost.Store(true)
	}
	wrapped := outputError{problem: fmt.Sprintf("%s: %v", problem, withoutURL(err))}
	if c.session == nil || c.lost.Load() {
		wrapped.output = c.stderr.String()
	}
	return wrapped
}

func (c *connection) close() {
	if c.exited != nil {
		if c.closeStdin(); !c.abandoned.Load() {
			awaitShutdown(c.exited)
		}
		c.kill()
		<-c.exited
	}
	if c.session != nil {
		closed := make(chan struct{})
		go func() {
			_ = c.session.Close() // fails if the server has already gone
			close(closed)
		}()
		awaitShutdown(closed)
	}
}

func awaitShutdown(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(shutdownTimeout):
	}
}

func (s *Server) disconnect() {
	if s.current != nil {
		s.current.close()
		s.current = nil
	}
}

// Close ends the session, and the server's processes if we started them.
func (s *Server) Close() error {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	s.disconnect()
	return nil
}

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

// farewell is how long a server has to end by itself.
const farewell = time.Second

// A ServerConfig says how to reach an MCP server: over streamable HTTP if it
// has a URL, else over a program's standard input and output.
type ServerConfig struct {
	URL     string
	Headers map[string]any
	Program Program
}

// A Server is an MCP server. It is reached on first use, and again if it has
// gone. It is safe for concurrent use.
type Server struct {
	config  ServerConfig
	turn    chan struct{} // a lock whose wait can be cancelled
	current *connection
}

// NewServer returns a Server, and starts nothing.
func NewServer(config ServerConfig) *Server {
	return &Server{config: config, turn: make(chan struct{}, 1)}
}

type connection struct {
	session   *mcp.ClientSession
	listed    atomic.Pointer[[]any]
	lost      atomic.Bool
	abandoned atomic.Bool // a call was given up, and the server may still be at it

	stderr  *capture
	exited  chan struct{} // nil unless the server is a program of ours
	hangUp  func()        // closes the program's input
	destroy func()        // ends the program and its children
}

func (s *Server) connect(ctx context.Context, keep int) (*connection, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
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
	if c.destroy != nil {
		defer context.AfterFunc(ctx, c.destroy)() // else a program that reads nothing would hold the handshake
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "graphrun", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		c.close()
		return c.explain("cannot connect to the MCP server", err)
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
	client := &http.Client{Transport: withHeader(header), CheckRedirect: checkRedirect}
	return &mcp.StreamableClientTransport{Endpoint: s.config.URL, HTTPClient: client, DisableStandaloneSSE: true}, nil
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
	stdout, theirs, err := os.Pipe() // Wait would close a StdoutPipe before its last answer is read
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr = theirs, c.stderr
	group, err := startGroup(cmd)
	if err != nil {
		return nil, errors.Join(cannotStart(p.Argv[0], err), stdout.Close())
	}
	alive, destroy := context.WithCancel(context.Background())
	c.exited, c.destroy, c.hangUp = make(chan struct{}), destroy, func() { _ = stdin.Close() }
	go func() {
		_ = group.wait(alive, cmd) // its standard error says more than its status
		group.kill()
		group.release()
		close(c.exited)
	}()
	return &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil
}

// explain adds what a program said before it went.
func (c *connection) explain(problem string, err error) error {
	if errors.Is(err, mcp.ErrConnectionClosed) || errors.Is(err, mcp.ErrSessionMissing) {
		c.lost.Store(true)
	}
	explained := outputError{problem: fmt.Sprintf("%s: %v", problem, withoutAddress(err))}
	if c.session == nil || c.lost.Load() {
		explained.output = c.stderr.String()
	}
	return explained
}

func (c *connection) close() {
	if c.exited != nil {
		if c.hangUp(); !c.abandoned.Load() {
			await(c.exited)
		}
		c.destroy()
		<-c.exited
	}
	if c.session != nil {
		closed := make(chan struct{})
		go func() {
			_ = c.session.Close() // a server that has gone needs no goodbye
			close(closed)
		}()
		await(closed)
	}
}

func await(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(farewell):
	}
}

func (s *Server) disconnect() {
	if s.current != nil {
		s.current.close()
		s.current = nil
	}
}

// Close ends the session, and the server's processes if they are ours.
func (s *Server) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.disconnect()
	return nil
}

type withHeader http.Header

func (h withHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range h {
		request.Header[name] = values
	}
	return transport().RoundTrip(request)
}

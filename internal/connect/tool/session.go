package tool

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync/atomic"
)

// withSession does work, and again in a new session if the server has forgotten ours and so cannot have done it.
func (s *Server) withSession(ctx context.Context, keep int, work func(context.Context, *connection) error) error {
	for again := false; ; again = true {
		c, err := s.connect(ctx, keep)
		if err != nil {
			return err
		}
		var delivered atomic.Int32
		err = work(context.WithValue(ctx, deliveredKey{}, &delivered), c)
		if err == nil || !c.expired.Load() || delivered.Load() > 0 {
			return err
		}
		if again {
			return errors.New("the MCP server answered 404 for a session that it had just begun")
		}
	}
}

// deliveredKey is that of a context's count of the requests on which the server may have acted.
type deliveredKey struct{}

// An httpTransport adds headers to a connection's requests, and notices the end of its session. The SDK's
// error will not do: it is the same for a call that was under way, and missing if the 404 has a JSON body.
type httpTransport struct {
	header     http.Header
	connection *connection
}

func (t httpTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, t.header)
	delivered, ok := request.Context().Value(deliveredKey{}).(*atomic.Int32)
	if !ok {
		delivered = new(atomic.Int32)
	}
	delivered.Add(1)
	response, err := transport().RoundTrip(request)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "":
		t.connection.expired.Store(true)
		t.connection.lost.Store(true)
		delivered.Add(-1)
	case response.StatusCode == http.StatusTemporaryRedirect || response.StatusCode == http.StatusPermanentRedirect:
		delivered.Add(-1)
	}
	return response, err
}

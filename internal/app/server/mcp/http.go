package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/internal/app/server/web"
)

const (
	// sessionless is the first version of the protocol in which each request stands alone.
	sessionless = "2026-07-28"

	sessionTimeout = 24 * time.Hour
	maxSessions    = 1000 // of one caller

	callerKey = "caller"
)

// An httpTransport has two of the SDK's handlers, since each speaks only the
// versions with sessions, or only those without.
type httpTransport struct {
	withSessions, without http.Handler
	sessions              sessionLimiter
}

func (t *httpTransport) init(protocol *sdk.Server) {
	handler := func(stateless bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return protocol }, &sdk.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: sessionTimeout, StreamKeepAlive: web.Heartbeat,
			DisableLocalhostProtection: true, MaxRequestBodyBytes: -1, // both are checked as for any other route
		})
	}
	t.withSessions, t.without = handler(false), handler(true)
}

// Routes returns the endpoints by their patterns.
func (s *Server) Routes() map[string]web.Endpoint {
	return map[string]web.Endpoint{"POST /mcp": s.serveHTTP, "GET /mcp": s.serveHTTP, "DELETE /mcp": s.serveHTTP}
}

func (s *Server) serveHTTP(r *web.Request) (any, error) {
	var body bytes.Buffer
	r.Body = io.NopCloser(io.TeeReader(r.Body, &body))
	// The SDK reports any other fault of the body.
	if err := r.ReadBodyWithFiles(web.Fields{web.OtherKeys: nil}); web.StatusOf(err) == http.StatusRequestEntityTooLarge {
		return nil, err
	}
	who, handler := caller{Client: r.Client, present: r.Context(), request: r}, s.http.withSessions
	if r.Header.Get("Mcp-Protocol-Version") >= sessionless {
		who.leavingCancels, handler = true, s.http.without
	}

	// A session's context is that of its first request. Only a token's details reach a handler with
	// each message, and they also bind the session to its user. The real credentials are checked already.
	identify := auth.RequireBearerToken(func(context.Context, string, *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{UserID: who.name(), Extra: object{callerKey: who}}, nil
	}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" { // these never end by themselves
		defer context.AfterFunc(s.open, cancel)()
	}
	request := r.Clone(ctx)
	request.Body = io.NopCloser(&body)
	request.Header.Set("Authorization", "Bearer checked")
	r.Writer.Header().Add("Access-Control-Expose-Headers", "Mcp-Session-Id")
	identify(handler).ServeHTTP(r.Writer, request)
	return nil, nil
}

func (s *Server) callerOf(request sdk.Request) caller {
	if extra := request.GetExtra(); extra != nil && extra.TokenInfo != nil {
		return extra.TokenInfo.Extra[callerKey].(caller)
	}
	return s.local
}

// A sessionLimiter closes a caller's oldest session when it has too many, since few clients close theirs.
type sessionLimiter struct {
	mu       sync.Mutex
	byCaller map[string][]*sdk.ServerSession // the oldest first
}

func (l *sessionLimiter) add(name string, session *sdk.ServerSession) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byCaller == nil {
		l.byCaller = map[string][]*sdk.ServerSession{}
	}
	if own := l.byCaller[name]; len(own) == maxSessions {
		go own[0].Close() // it waits for its calls
		l.byCaller[name] = slices.Delete(own, 0, 1)
	}
	l.byCaller[name] = append(l.byCaller[name], session)
	go func() {
		_ = session.Wait() // why it ended makes no difference
		l.remove(name, session)
	}()
}

func (l *sessionLimiter) remove(name string, session *sdk.ServerSession) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byCaller[name] = slices.DeleteFunc(l.byCaller[name], func(other *sdk.ServerSession) bool { return other == session })
	if len(l.byCaller[name]) == 0 {
		delete(l.byCaller, name)
	}
}

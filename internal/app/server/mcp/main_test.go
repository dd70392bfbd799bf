package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

// program is this test's executable under another name.
const program = "graphrun"

// The versions of the protocol that differ for a server of tools.
const (
	newest       = "2026-07-28"
	withSessions = "2025-11-25"
	firstForms   = "2025-06-18"
	oldest       = "2024-11-05"
)

type object = map[string]any

var must = servertest.Must

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){program: func() { os.Exit(cli.Main(nil)) }})
}

func newSite(t *testing.T) *servertest.Site {
	t.Parallel()
	site := servertest.NewSite(t)
	must(t, os.CopyFS(site.Flows, os.DirFS("testdata")))
	return site
}

func overHTTP(p *servertest.Client) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: p.URL + "/mcp", HTTPClient: &http.Client{Transport: withHeader(p.Header)}}
}

type withHeader http.Header

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range h {
		r.Header[name] = values
	}
	return http.DefaultTransport.RoundTrip(r)
}

func overStdio(site *servertest.Site, flags ...string) sdk.Transport {
	return &sdk.CommandTransport{Command: site.Command(program, append([]string{"mcp", site.Flows}, flags...)...)}
}

// person returns the options of a client that shows its forms to respond.
func person(respond func(ctx context.Context, message string, schema gjson.Result) *sdk.ElicitResult) *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(ctx context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		return respond(ctx, r.Params.Message, gjson.Parse(value.JSON(r.Params.RequestedSchema))), nil
	}}
}

func accept(content object) *sdk.ElicitResult {
	return &sdk.ElicitResult{Action: "accept", Content: content}
}

type client struct {
	*sdk.ClientSession
	t *testing.T
}

func connect(t *testing.T, transport sdk.Transport, version string, options *sdk.ClientOptions) client {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	equal(t, "the version", session.InitializeResult().ProtocolVersion, version)
	return client{session, t}
}

func (c client) tool(name string) gjson.Result {
	c.t.Helper()
	list, err := c.ListTools(c.t.Context(), nil)
	must(c.t, err)
	return gjson.Get(value.JSON(list.Tools), `#(name=="`+name+`")`)
}

// try returns a result as JSON.
func (c client) try(tool string, arguments object) gjson.Result {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	must(c.t, err)
	text, err := json.Marshal(result)
	must(c.t, err)
	return gjson.ParseBytes(text)
}

// call returns the structured content of a call that must succeed.
func (c client) call(tool string, arguments object) gjson.Result {
	c.t.Helper()
	result := c.try(tool, arguments)
	if result.Get("isError").Bool() {
		c.t.Fatalf("%s %v: %s", tool, arguments, result)
	}
	return result.Get("structuredContent")
}

func (c client) refused(tool string, arguments object, cause string) {
	c.t.Helper()
	if result := c.try(tool, arguments); !result.Get("isError").Bool() || !strings.Contains(result.Get("content").String(), cause) {
		c.t.Errorf("%s %.200v: got %.500s, want an error with %q", tool, arguments, result, cause)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// has checks pairs of a gjson path and the text there.
func has(t *testing.T, got gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got.Get(pairs[i]).String() != pairs[i+1] {
			t.Errorf("%s is not %q in %s", pairs[i], pairs[i+1], got)
		}
	}
}

package servertest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A Client calls one server.
type Client struct {
	URL    string
	Header http.Header // sent with each request
	tb     testing.TB
	web    *http.Client
}

func newClient(tb testing.TB, url string) *Client {
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4096}}
	tb.Cleanup(web.CloseIdleConnections)
	return &Client{URL: url, Header: http.Header{}, tb: tb, web: web}
}

// Send makes a request such as "POST /threads". The caller closes the response's body.
func (c *Client) Send(ctx context.Context, route, body string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	return c.web.Do(request)
}

// A Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Get returns the text at a gjson path of the body.
func (r Reply) Get(path string) string { return gjson.Get(r.Body, path).String() }

// Try makes a request, whatever its status.
func (c *Client) Try(route, body string) Reply {
	c.tb.Helper()
	response, err := c.Send(c.tb.Context(), route, body)
	Must(c.tb, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	Must(c.tb, err)
	return Reply{response.StatusCode, response.Header, string(data)}
}

// Do makes a request that must succeed.
func (c *Client) Do(route, body string) Reply {
	c.tb.Helper()
	reply := c.Try(route, body)
	if reply.Status >= http.StatusMultipleChoices {
		c.tb.Fatalf("%s: %d %s", route, reply.Status, reply.Body)
	}
	return reply
}

// Begin starts a run in the background, and returns its path.
func (c *Client) Begin(thread, flow, text string) string {
	c.tb.Helper()
	return c.Do("POST /threads/"+thread+"/runs", Turn(flow, text)).Header.Get("Content-Location")
}

// Said returns the contents of a thread's messages as a JSON list.
func (c *Client) Said(thread string) string {
	c.tb.Helper()
	return c.Do("GET /threads/"+thread, "").Get("values.messages.#.content")
}

// Turn returns the body of a run that creates its thread if need be. More are further members.
func Turn(flow, text string, more ...string) string {
	members := fmt.Sprintf(`"assistant_id": %q, "input": {"messages": [%q]}, "if_not_exists": "create"`, flow, text)
	return "{" + strings.Join(append(more, members), ", ") + "}"
}

package model

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

const (
	largestAnswer = 64 << 20
	largestError  = 64 << 10
	// How long a finished stream may take to close, so that its connection is kept.
	closingTime = 100 * time.Millisecond
)

// All clients share one pool, large enough to keep a burst's connections.
var httpClient = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
			TLSHandshakeTimeout: 15 * time.Second,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: 2048,
			IdleConnTimeout:     90 * time.Second,
		},
		CheckRedirect: stayOnServer,
	}
})

// stayOnServer keeps keys and conversations from following a redirect elsewhere.
func stayOnServer(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// An answer is the body of a successful response.
type answer struct {
	header  http.Header
	body    *bufio.Reader
	timer   *time.Timer // ends the request
	timeout time.Duration
	since   time.Time // when the timer was last started
}

// post makes one request, and calls read if its status is good.
func (c *Client) post(parent context.Context, path string, body object, read func(*answer) error) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	timer := time.AfterFunc(c.timeout, cancel)
	defer timer.Stop()

	err := c.roundTrip(ctx, path, body, timer, read)
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return interrupted(parent)
	case ctx.Err() != nil:
		return timedOut(c.timeout)
	}
	return err
}

func (c *Client) roundTrip(ctx context.Context, path string, body object, timer *time.Timer, read func(*answer) error) error {
	address := c.endpoint.base.JoinPath(path).String()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body.bytes()))
	if err != nil {
		return c.networkFailure(err)
	}
	request.Header = c.endpoint.header.Clone()
	began := time.Now()
	response, err := httpClient().Do(request)
	if err != nil {
		return c.networkFailure(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		report, _ := io.ReadAll(io.LimitReader(response.Body, largestError)) // the status says enough
		return statusFailure(response, report)
	}
	bounded := bufio.NewReaderSize(http.MaxBytesReader(nil, response.Body, largestAnswer), 64)
	return read(&answer{header: response.Header, body: bounded, timer: timer, timeout: c.timeout, since: began})
}

// networkFailure retries a connection that broke, but not one that could not
// be made: a wrong address or certificate should be reported at once.
func (c *Client) networkFailure(err error) *failure {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the URL and its credentials
	}
	host := c.endpoint.base.Host
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		lookup, ok := errors.AsType[*net.DNSError](err)
		return &failure{problem: "cannot reach " + host, quote: op.Err.Error(), transient: ok && lookup.IsTemporary}
	}
	return &failure{
		problem: "the connection to " + host + " failed", quote: err.Error(),
		transient: !mentions(err.Error(), "tls:", "https client", "malformed http"),
	}
}

func readFailure(err error) *failure {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok || errors.Is(err, bufio.ErrTooLong) {
		return failf("the answer is larger than %d MiB", largestAnswer>>20)
	}
	return cutOff()
}

// isStream looks at the body, since servers mislabel both kinds of answer.
func (a *answer) isStream() bool {
	for {
		first, _, err := a.body.ReadRune()
		if err != nil {
			return false
		}
		if !strings.ContainsRune(" \t\r\n\ufeff", first) {
			_ = a.body.UnreadRune() // cannot fail after ReadRune
			break
		}
	}
	start, _ := a.body.Peek(3) // a shorter body is no stream
	return bytes.HasPrefix(start, []byte(":")) || mentions(string(start), "dat", "eve", "id:", "ret")
}

// decode reads a whole JSON body into v.
func (a *answer) decode(v any) error {
	data, err := io.ReadAll(a.body)
	if err != nil {
		return readFailure(err)
	}
	return decodeJSON(data, v)
}

func decodeJSON(data []byte, v any) error {
	if json.Unmarshal(data, v) == nil {
		return nil
	}
	err := json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return cutOff()
	}
	return unreadable(data)
}

// events passes each event's data to handle until it reports the last one.
// A stream that ends before that is cut off. Only an event that adds to the
// reply restarts the timeout.
func (a *answer) events(handle func(data string) (last bool, err error)) error {
	// The added blank line completes a final event that lacks one.
	stream := io.MultiReader(a.body, strings.NewReader("\n\n"))
	var waited time.Duration // since the reply last grew
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: 2 * largestAnswer}) {
		if err != nil {
			return readFailure(err)
		}
		if event.Type == "error" {
			return reportedFailure(json.RawMessage(event.Data))
		} else if event.Data == "" {
			continue
		}
		a.timer.Stop() // a slow reader of the text is not a slow server
		if waited += time.Since(a.since); addsToReply(event.Data) {
			waited = 0
		}
		last, err := handle(event.Data)
		if err != nil {
			return err
		}
		if last {
			a.timer.Reset(closingTime)
			_, _ = io.Copy(io.Discard, a.body) // the reply is whole either way
			return nil
		}
		if waited >= a.timeout {
			return timedOut(a.timeout)
		}
		a.since = time.Now()
		a.timer.Reset(a.timeout - waited)
	}
	return cutOff()
}

// addsToReply reports whether an event of either API has a piece of text,
// reasoning or a tool call, under whatever name its server gives that.
func addsToReply(data string) bool {
	return slices.ContainsFunc([]string{"choices.0.delta", "choices.0.message", "delta", "content_block"}, func(path string) bool {
		return hasText(gjson.Get(data, path))
	})
}

func hasText(v gjson.Result) (found bool) {
	if v.Type != gjson.JSON {
		return v.Str != ""
	}
	v.ForEach(func(key, member gjson.Result) bool {
		found = !slices.Contains([]string{"role", "type", "id", "format"}, key.Str) && hasText(member)
		return !found
	})
	return found
}

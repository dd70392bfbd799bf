package model

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	maxResponseSize = 64 << 20
	maxErrorSize    = 64 << 10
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

// post makes one request, and calls read if its status is 2xx.
func (c *Client) post(parent context.Context, path string, body members, read func(context.Context, *responseBody) error) (err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return failf("the request cannot be written as JSON: %v", err)
	}
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	timer, began := time.AfterFunc(c.timeout, cancel), time.Now()
	defer timer.Stop()
	reply := &responseBody{timer: timer, timeout: c.timeout, since: began}
	defer func() {
		switch { // if a context has ended, that is the cause of any other error
		case err == nil:
			return
		case parent.Err() != nil:
			err = interrupted(parent)
		case ctx.Err() != nil:
			err = timedOut(c.timeout)
		}
		if f, ours := errors.AsType[*failure](err); ours {
			f.answered = reply.begun
		}
	}()

	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.base.JoinPath(path).String(), bytes.NewReader(data))
	if err != nil {
		return c.networkFailure(err)
	}
	request.Header = c.endpoint.header.Clone()
	response, err := httpClient().Do(request)
	if err != nil {
		return c.networkFailure(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		report, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorSize)) // without it, the status still says enough
		return statusFailure(response, report)
	}
	reply.header, reply.reader = response.Header, bufio.NewReaderSize(http.MaxBytesReader(nil, response.Body, maxResponseSize), 64)
	return read(ctx, reply)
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
	return &failure{problem: "the connection to " + host + " failed", quote: err.Error(), transient: !isProtocolError(err)}
}

// isProtocolError reports whether the server's TLS or HTTP is not what we speak or trust.
func isProtocolError(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, ok := errors.AsType[*net.OpError](err)
	alert := ok && (op.Op == "remote error" || op.Op == "local error") // how crypto/tls reports an alert
	return untrusted || notTLS || alert || errors.Is(err, http.ErrSchemeMismatch) ||
		mentions(err.Error(), "malformed http") // net/http has no type for this one
}

package tool

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/html/charset"
	"golang.org/x/net/http/httpguts"

	"github.com/graphrun/graphrun/engine/value"
)

// A Request is one call of an HTTP tool.
type Request struct {
	Method  string
	URL     []Piece
	Query   map[string]any // a null is left out, and a list repeats its name
	Headers map[string]any // a null is left out
	JSON    any            // the body, unless nil
	Key     string         // the idempotency key
}

// transport never sends a request twice. Go's own does so when a reused
// connection drops, if the request is a GET or has an Idempotency-Key, and over
// HTTP/2 after some resets. So each request gets a new HTTP/1 connection.
var transport = sync.OnceValue(func() *http.Transport {
	const connecting = 30 * time.Second
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connecting}).DialContext,
		TLSClientConfig:     &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		TLSHandshakeTimeout: connecting,
		DisableKeepAlives:   true,
		Protocols:           new(http.Protocols),
	}
	t.Protocols.SetHTTP1(true)
	return t
})

// Send returns the body of a successful response, as text or as an [Output].
func (r Request) Send(ctx context.Context, keep int) (any, error) {
	var sent atomic.Bool
	request, err := r.build(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}))
	if err != nil {
		return nil, err
	}
	// Once a request that may change something has been sent, an error does not mean that nothing happened.
	markUncertain := func(err error) error {
		if sent.Load() && request.Method != http.MethodGet && request.Method != http.MethodHead {
			return uncertainError{err}
		}
		return err
	}
	response, err := (&http.Client{Transport: transport(), CheckRedirect: checkRedirect}).Do(request)
	if err != nil && response != nil { // a redirect that is not followed
		return nil, withoutURL(err)
	} else if err != nil {
		return nil, markUncertain(fmt.Errorf("no answer came: %w", withoutURL(err)))
	}
	defer response.Body.Close()
	result, err := readBody(response, keep)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, outputError{"the server answered " + response.Status, value.Text(result)}
	case err != nil:
		return nil, markUncertain(fmt.Errorf("the answer broke off: %w", err))
	default:
		return result, nil
	}
}

// readBody returns text, or the Output of a successful response that is a file.
func readBody(response *http.Response, keep int) (any, error) {
	head, err := io.ReadAll(io.LimitReader(response.Body, sniffSize))
	if err != nil {
		return string(head), err
	}
	body := io.MultiReader(bytes.NewReader(head), response.Body)
	if response.StatusCode < http.StatusMultipleChoices && isFile(response, head) {
		return readFile(response, body)
	}
	text, err := io.ReadAll(io.LimitReader(utf8Body(response, body), int64(keep)+1))
	return string(text), err
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	u, err := buildURL(r.URL)
	if err != nil {
		return nil, err
	}
	if query := encodeQuery(r.Query); query != "" {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&"+query, "&")
	}
	header := http.Header{"User-Agent": {"graphrun"}, "Idempotency-Key": {r.Key}}
	var body io.Reader
	if r.JSON != nil {
		body = strings.NewReader(value.JSON(r.JSON))
		header.Set("Content-Type", "application/json")
	}
	if err := setHeaders(header, r.Headers); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, u.String(), body)
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header = header
	return request, nil
}

func encodeQuery(query map[string]any) string {
	values := url.Values{}
	for name, v := range query {
		values[name] = Texts(v)
	}
	return values.Encode()
}

// Texts returns nothing for null, each element of a list, or else v itself, as text.
func Texts(v any) []string {
	elements, isList := value.Elements(v)
	if !isList && v != nil {
		elements = []any{v}
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		texts[i] = value.Text(element)
	}
	return texts
}

// IsHeaderName reports whether HTTP allows a header of this name.
func IsHeaderName(name string) bool { return httpguts.ValidHeaderFieldName(name) }

func setHeaders(header http.Header, values map[string]any) error {
	for name, v := range values {
		text := value.Text(v)
		if !httpguts.ValidHeaderFieldValue(text) {
			return fmt.Errorf("the header %s cannot hold a line break or another control character", name)
		}
		if v != nil {
			header.Set(name, text)
		}
	}
	return nil
}

// checkRedirect follows a redirect only to the declared scheme, host and port,
// or from that host's http to its https. Only a 303, which says that the work
// is done and where its result is, may turn the request into a GET.
func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	from, to, method := via[0].URL, next.URL, via[len(via)-1].Method
	upgrade := to.Scheme == "https" && from.Port() == "" && to.Port() == ""
	switch {
	case !strings.EqualFold(from.Host, to.Host) || (from.Scheme != to.Scheme && !upgrade):
		return fmt.Errorf("the server redirects to %s://%s, which is not the declared host", to.Scheme, to.Host)
	case next.Method != method && next.Response.StatusCode != http.StatusSeeOther:
		return fmt.Errorf("the server answered the %s with %s, a redirect to %s://%s%s that would turn it into a GET; if the address has moved, correct the tool's url",
			method, next.Response.Status, to.Scheme, to.Host, to.EscapedPath())
	case len(via) > maxRedirects:
		return errors.New("the server redirects too often")
	default:
		return nil
	}
}

// utf8Body returns the body as UTF-8, if the server names another encoding.
func utf8Body(response *http.Response, body io.Reader) io.Reader {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if encoding, name := charset.Lookup(parameters["charset"]); encoding != nil && name != "utf-8" {
		return encoding.NewDecoder().Reader(body)
	}
	return body
}

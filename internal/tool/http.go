package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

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
	Key     string         // for idempotency
}

// Send returns the body of a successful response, as text.
func (r Request) Send(ctx context.Context, keep int) (any, error) {
	request, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{CheckRedirect: stayOnHost}).Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(decoded(response), int64(keep)+1))
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, outputError{"the server answered " + response.Status, string(body)}
	case err != nil:
		return nil, fmt.Errorf("the answer broke off: %w", err)
	default:
		return string(body), nil
	}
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
		return nil, withoutAddress(err)
	}
	request.Header = header
	return request, nil
}

func encodeQuery(query map[string]any) string {
	values := url.Values{}
	for name, v := range query {
		for _, text := range Texts(v) {
			values.Add(name, text)
		}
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

// stayOnHost follows a redirect only to the declared scheme, host and port, or
// from that host's http to its https.
func stayOnHost(next *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	from, to := via[0].URL, next.URL
	upgrade := to.Scheme == "https" && from.Port() == "" && to.Port() == ""
	switch {
	case !strings.EqualFold(from.Host, to.Host) || (from.Scheme != to.Scheme && !upgrade):
		return fmt.Errorf("the server redirects to %s://%s, which is not the declared host", to.Scheme, to.Host)
	case len(via) > maxRedirects:
		return errors.New("the server redirects too often")
	default:
		return nil
	}
}

// decoded returns the body as UTF-8, if the server names another encoding.
func decoded(response *http.Response) io.Reader {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if encoding, name := charset.Lookup(parameters["charset"]); encoding != nil && name != "utf-8" {
		return encoding.NewDecoder().Reader(response.Body)
	}
	return response.Body
}

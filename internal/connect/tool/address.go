package tool

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// A Piece is a part of a URL. If Data is set, its text comes from a run, so a model
// or a user may have chosen it. Otherwise it is written in the flow.
type Piece struct {
	Text string
	Data bool
}

// ErrOpenHost is returned if data from a run could change the host.
var ErrOpenHost = errors.New("the host must be fixed by the flow: values from a run may come only after the / or ? that ends it")

// CheckOrigin reports what is wrong with the part of an address before any data.
func CheckOrigin(pieces []Piece) error {
	_, _, err := splitOrigin(pieces)
	return err
}

// splitOrigin returns the scheme and host, and the pieces that follow them.
func splitOrigin(pieces []Piece) (origin string, rest []Piece, err error) {
	var fixed strings.Builder
	for ; len(pieces) > 0 && !pieces[0].Data; pieces = pieces[1:] {
		fixed.WriteString(pieces[0].Text)
	}
	origin = fixed.String()
	_, afterScheme, _ := strings.Cut(origin, "://")
	if end := strings.IndexAny(afterScheme, "/?#"); end >= 0 {
		rest = []Piece{{Text: afterScheme[end:]}}
		origin = strings.TrimSuffix(origin, afterScheme[end:])
	} else if len(pieces) > 0 {
		return "", nil, ErrOpenHost
	}
	if u, err := url.Parse(origin); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return "", nil, errors.New("the address must start with http:// or https:// and a host")
	}
	return origin, append(rest, pieces...), nil
}

// buildURL joins the pieces and escapes data, so that it cannot change the structure of the URL.
func buildURL(pieces []Piece) (*url.URL, error) {
	origin, rest, err := splitOrigin(pieces)
	if err != nil {
		return nil, err
	}
	var path string
	var dataSegments []int // the segments of the path that hold data
	for _, piece := range rest {
		if !piece.Data {
			path += escapeLiteral(piece.Text)
			continue
		}
		if !strings.ContainsAny(path, "?#") {
			dataSegments = append(dataSegments, strings.Count(path, "/"))
		}
		path += escapeData(piece.Text)
	}
	u, err := url.Parse(origin + path)
	if err != nil {
		return nil, withoutURL(err)
	}
	// Escaping cannot make these harmless: servers read %2E%2E as .. too.
	for i, segment := range strings.Split(u.EscapedPath(), "/") {
		if (segment == "" || segment == "." || segment == "..") && slices.Contains(dataSegments, i) {
			return nil, fmt.Errorf("an argument in the address's path cannot be %q", segment)
		}
	}
	return u, nil
}

func escapeData(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// escapeLiteral escapes only the characters that no URL may hold. If net/url met
// one, it would encode the whole path again, and turn a %2F in data into a slash.
func escapeLiteral(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' || strings.IndexByte("\"<>\\^`{|}", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// withoutURL drops the URL that net/http puts in its errors, since it may hold a key.
func withoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}

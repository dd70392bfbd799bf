package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
)

// BodyLimits bound a request, in bytes. Files have their own, since a photo is
// far larger than any JSON that should be parsed.
type BodyLimits struct{ MaxBody, MaxUpload int64 }

func (l BodyLimits) tooLarge() error {
	return Errorf(http.StatusRequestEntityTooLarge,
		"the body is too large: the server takes %d bytes (--max-body), and beyond them %d bytes of files as base64 (--max-upload)", l.MaxBody, l.MaxUpload)
}

// DefaultMaxItems is the limit of CheckCount, unless MaxBody was raised.
const DefaultMaxItems = 1 << 18

// CheckCount refuses JSON with too many list items and object members, before it is parsed.
// Each takes a hundred bytes or more in memory, however short it was in the request.
func (l BodyLimits) CheckCount(data []byte) error {
	const bytesEach = 16
	if limit := max(DefaultMaxItems, l.MaxBody/bytesEach); CountItems(data) > limit {
		return Errorf(http.StatusRequestEntityTooLarge,
			"the request has more than %d list items and object members; the server takes one for every %d bytes of --max-body", limit, bytesEach)
	}
	return nil
}

// CountItems counts the list items and object members of a JSON text, by the comma or bracket before each.
func CountItems(data []byte) (n int64) {
	var previous byte
	for i := 0; i < len(data); i++ {
		c := data[i]
		if c <= ' ' {
			continue
		}
		if c == ',' || (previous == '[' || previous == '{') && c != ']' && c != '}' {
			n++
		}
		if previous = c; c == '"' {
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
	}
	return n
}

// CheckSize refuses a body that was too large even without its files. rest is what was read from it besides those.
func (r *Request) CheckSize(rest ...any) error {
	if !r.isLarge {
		return nil
	}
	if text, _ := json.Marshal(rest); int64(len(text)) > r.Limits.MaxBody { // it came from JSON
		return r.Limits.tooLarge()
	}
	return nil
}

// fileBytes counts the strings of a JSON text that are a data: URL, or stand under a key for a file's data.
// It is a first check, so that no more than MaxBody of lists and objects is ever parsed.
func fileBytes(body []byte) (n int) {
	var before [2][]byte // the last two pieces: a key, and the colon after it
	for piece := range bytes.SplitSeq(body, []byte(`"`)) {
		isData := bytes.HasPrefix(piece, []byte("data:")) || slices.Contains([]string{"data", "base64", "file_data"}, string(before[0]))
		if isData && !bytes.ContainsAny(piece, "[{") && bytes.Count(piece, []byte(",")) <= 1 {
			n += len(piece)
		}
		before = [2][]byte{before[1], piece}
	}
	return n
}

package web

import (
	"bytes"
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

// allows needs no parse. The whole body is known to be within the sum of the limits.
func (l BodyLimits) allows(body []byte) bool {
	return int64(len(body)) <= l.MaxBody || int64(len(body)-fileBytes(body)) <= l.MaxBody
}

// fileBytes counts the strings of a JSON text that are a data: URL, or stand under a key for a file's data.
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

package tool

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/graphrun/graphrun/internal/text/media"
)

// maxMessage is the most bytes in a message from an MCP server: room for the largest file, as base64.
const maxMessage = media.MaxSize * 3 / 2

// An Output is the result of a call that gave files.
type Output struct {
	Text    string
	Files   []File
	Refused error // why the files must not be kept
}

// A File is one that a tool gave. Its name and type may be empty.
type File struct {
	Name, MediaType string
	Data            []byte
}

// output limits the text, and hides secrets. Bytes cannot be redacted, so a file that holds a secret is refused.
func (g Guard) output(o Output) Output {
	o.Text, _ = g.Result(o.Text).(string)
	for i, f := range o.Files {
		if data := string(f.Data); g.Secrets.Hide(data) != data {
			return Output{Refused: errors.New("it holds a secret")}
		}
		o.Files[i].Name, o.Files[i].MediaType = g.Secrets.Hide(f.Name), g.Secrets.Hide(f.MediaType)
	}
	return o
}

// sniffSize is how much of a body http.DetectContentType looks at.
const sniffSize = 512

// isFile reports whether a response that begins with head is not text. Servers mislabel files, so the bytes decide.
func isFile(response *http.Response, head []byte) bool {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch sniffed := http.DetectContentType(head); {
	case sniffed == media.PDF:
		return true
	case strings.HasPrefix(sniffed, "text/") || strings.HasPrefix(strings.ToLower(parameters["charset"]), "utf-16"):
		return false
	default: // "BMW" begins as a bitmap does
		return bytes.IndexByte(head, 0) >= 0 || media.IsPicture(sniffed) && !utf8.Valid(head)
	}
}

func readFile(response *http.Response, body io.Reader) (any, error) {
	data, err := io.ReadAll(io.LimitReader(body, media.MaxSize+1))
	_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	name := nameIn(response.Request.URL.Path)
	if given := disposition["filename"]; given != "" {
		name = path.Base(given)
	}
	return Output{Files: []File{{name, response.Header.Get("Content-Type"), data}}}, err
}

// nameIn returns the last part of an address, if that looks like a file's name.
func nameIn(address string) string {
	if name := path.Base(address); len(path.Ext(name)) > 1 {
		return name
	}
	return ""
}

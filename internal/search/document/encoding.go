package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

// decode returns the text of a file, with \n for every kind of line end.
func decode(data []byte, encoding textfile.Encoding) (string, error) {
	if err := misnamed(data); err != nil {
		return "", err
	}
	text, err := encoding.Verbatim(data)
	if err == nil {
		text, err = textfile.Plain(withoutPadding(text))
	}
	return text, withLine(err)
}

// withoutPadding removes what exports leave in text: zero bytes at the end of a
// field, DOS's end-of-file mark, and the byte order marks of joined files.
func withoutPadding(text string) string {
	if strings.Contains(text, "\x00") {
		text = regexp.MustCompile(`\x00+([\s,;|"]|$)`).ReplaceAllString(text, "$1")
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\x1a", ""), "\uFEFF", "")
}

// withLine restates an error of textfile with the advice that fits a knowledge base.
func withLine(err error) error {
	bad, ok := errors.AsType[*textfile.Error](err)
	switch {
	case !ok:
		return err
	case bad.TooLong:
		return lineError{bad.Line, errors.New(bad.Msg)}
	}
	return lineError{bad.Line, fmt.Errorf("%s, or declare its encoding if it is in a knowledge base, as in `files: [{path: FILE, encoding: NAME}]`", bad.Msg)}
}

// misnamed recognises other formats that could pass for text.
func misnamed(data []byte) error {
	switch start := string(data[:min(len(data), 8)]); {
	case strings.HasPrefix(start, "%PDF-"):
		return errors.New("holds a PDF, so name it .pdf")
	case strings.HasPrefix(start, `{\rtf`):
		return errors.New("holds rich text, so save it as text or .docx")
	case strings.HasPrefix(start, "PK\x03\x04"), strings.HasPrefix(start, "\x1f\x8b"):
		return errors.New("holds an archive or an Office file, not text")
	}
	return nil
}

// htmlEncoding returns what a page's <meta> declares. A page that is valid UTF-8
// is read as that, since editors convert a page and leave its declaration.
func htmlEncoding(data []byte) textfile.Encoding {
	if utf8.Valid(data) {
		return textfile.UTF8
	}
	// With no declaration, DetermineEncoding guesses windows-1252 unless it sees UTF-8 beyond ASCII.
	head := append([]byte("é"), bytes.ToValidUTF8(data[:min(len(data), 1024)], nil)...)
	_, name, _ := charset.DetermineEncoding(head, "")
	return textfile.Encoding(name)
}

// Package textfile turns bytes into text, and text into lines.
//
// Text is UTF-8, unless a byte order mark or a declared Encoding says otherwise.
// Nothing is guessed, because a wrong guess gives nonsense and no error.
package textfile

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Error says where and why bytes are not text.
type Error struct {
	Line, Column int // from 1; the column is in runes
	Msg          string
	TooLong      bool // the fault is the line's length, not its encoding
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Msg)
}

// An Encoding is the standard name of a character encoding. The zero value is
// UTF-8. A byte order mark overrides it.
type Encoding string

// UTF8 is the encoding of text that declares none.
const UTF8 Encoding = ""

// ParseEncoding takes any name that the WHATWG Encoding Standard lists, and the numbers of Windows' code pages.
func ParseEncoding(name string) (Encoding, error) {
	codePages := map[string]string{"cp874": "windows-874", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5"}
	found, err := htmlindex.Get(cmp.Or(codePages[strings.ToLower(name)], name))
	if err != nil || found == encoding.Replacement {
		return UTF8, fmt.Errorf("unknown encoding %q; the usual ones are utf-8, utf-16le, windows-1250 to windows-1258, "+
			"iso-8859-1, iso-8859-2, koi8-r, gb18030, big5, shift_jis and euc-kr", name)
	}
	name, err = htmlindex.Name(found)
	return Encoding(name), err
}

// converts reports whether e is something other than UTF-8.
func (e Encoding) converts() bool { return e != UTF8 && e != "utf-8" }

// decoder gives UTF-8 without the byte order mark. It passes invalid UTF-8
// through, and writes U+FFFD for what is invalid in another encoding.
func (e Encoding) decoder() transform.Transformer {
	if declared, err := htmlindex.Get(string(e)); err == nil && e.converts() {
		return unicode.BOMOverride(declared.NewDecoder())
	}
	return unicode.BOMOverride(transform.Nop)
}

// Decode returns data as text with "\n" line ends. Its error is an *Error.
func Decode(data []byte) (string, error) {
	text, err := Verbatim(data)
	if err != nil {
		return "", err
	}
	return Plain(text)
}

// Plain is the second half of Decode: it refuses zero bytes, and makes line ends "\n".
func Plain(text string) (string, error) {
	if bad := UTF8.check(text); bad != nil {
		return "", bad
	}
	return unixLines(text), nil
}

// Verbatim is Decode for a value that must come back exactly: line ends and
// zero bytes stay.
func Verbatim(data []byte) (string, error) { return UTF8.Verbatim(data) }

// Verbatim is like the function of that name, for text in e.
func (e Encoding) Verbatim(data []byte) (string, error) {
	text, _, err := transform.String(e.decoder(), string(data))
	switch {
	case err != nil:
		return "", errorAfter(text, err.Error())
	case !e.converts() && utf8.Valid(data):
		return text, nil
	case !e.converts() && utf8.ValidString(text): // a byte order mark made it so
		e = "utf-16"
	}
	if bad := e.check(text); bad != nil {
		return "", bad
	}
	return text, nil
}

// check finds what shows that text, which was decoded from e, was not in e.
func (e Encoding) check(text string) *Error {
	const advice = "; save the file as UTF-8"
	zero := strings.IndexByte(text, 0)
	switch {
	case zero < 0 && utf8.ValidString(text) && (!e.converts() || !strings.Contains(text, "\uFFFD")):
		return nil
	case strings.HasPrefix(text, "%PDF-"):
		return errorAfter("", "this is a PDF, not text")
	case zero >= 0:
		return errorAfter(text[:zero], "a zero byte: this is binary data, UTF-32, or UTF-16 without a byte order mark"+advice)
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return errorAfter(text[:i], fmt.Sprintf("the text is not UTF-8 (byte 0x%02X)%s", text[i], advice))
		}
	}
	before, _, _ := strings.Cut(text, "\uFFFD")
	return errorAfter(before, "the text is not "+strings.ToUpper(string(e))+advice)
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func errorAfter(before, msg string) *Error {
	before = unixLines(before)
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(lastLine) + 1, Msg: msg}
}

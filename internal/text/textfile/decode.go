// Package textfile reads text however an editor saved it: UTF-8 or UTF-16,
// with or without a byte-order mark, and with any kind of line end.
package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	byteOrderMark = "\uFEFF"
	sampleSize    = 4096 // bytes from which the encoding is told
)

// An Error says where and why bytes are not text.
type Error struct {
	Line, Column int // from 1; the column is in runes
	Msg          string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Msg)
}

// Decode returns data as UTF-8 with no byte-order mark and "\n" line ends.
// Its error is an *Error.
func Decode(data []byte) (string, error) {
	text, err := toUTF8(data)
	return unixLines(text), err
}

// Verbatim is Decode for a value that must come back exactly: line ends stay,
// and so do the zero bytes of UTF-8, which Decode takes for UTF-16 or binary data.
func Verbatim(data []byte) (string, error) {
	if utf8.Valid(data) {
		return strings.TrimPrefix(string(data), byteOrderMark), nil
	}
	return toUTF8(data)
}

func toUTF8(data []byte) (string, error) {
	truncated := false
	if decoder := utf16Decoder(data); decoder != nil {
		truncated = len(data)%2 != 0
		var err error
		if data, err = decoder.Bytes(data[:len(data)&^1]); err != nil {
			return "", &Error{1, 1, "the UTF-16 text is damaged: " + err.Error()}
		}
	}
	text := strings.TrimLeft(string(data), byteOrderMark)
	if truncated {
		return "", errorAfter(text, "the UTF-16 text ends in the middle of a character; save the file again as UTF-8")
	}
	if err := check(text); err != nil {
		return "", err
	}
	return text, nil
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// utf16Decoder returns a decoder if data starts as UTF-16 does, and else nil.
// Without a mark, UTF-16 shows in the zero bytes of its ASCII characters.
// Spaces and line ends weigh most, as some Chinese characters hold a zero too.
func utf16Decoder(data []byte) *encoding.Decoder {
	sample := data[:min(len(data), sampleSize)]
	var little, big int
	switch zeros := bytes.Count(sample, []byte{0}); {
	case bytes.HasPrefix(sample, []byte("\xff\xfe\x00\x00")):
		return nil
	case bytes.HasPrefix(sample, []byte("\xff\xfe")):
		little = 1
	case bytes.HasPrefix(sample, []byte("\xfe\xff")):
		big = 1
	case zeros == 0, zeros*4 < len(sample) && utf8.Valid(sample):
		return nil
	default:
		for i := 0; i+1 < len(sample); i += 2 {
			if sample[i] == 0 && sample[i+1] == 0 {
				return nil
			}
			little += asciiWeight(sample[i+1], sample[i])
			big += asciiWeight(sample[i], sample[i+1])
		}
	}
	switch {
	case little > big:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case big > little:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	default:
		return nil
	}
}

func asciiWeight(high, low byte) int {
	switch {
	case high != 0 || low >= utf8.RuneSelf:
		return 0
	case low == '\n' || low == '\r' || low == ' ':
		return 16
	default:
		return 1
	}
}

// check finds the first byte that cannot be part of UTF-8 text.
func check(text string) *Error {
	if strings.HasPrefix(text, "\xff\xfe\x00\x00") || strings.HasPrefix(text, "\x00\x00\xfe\xff") {
		return &Error{1, 1, "the text is UTF-32; save the file as UTF-8"}
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return errorAfter(before, "a zero byte: this is binary data, not text; save the file as plain text in UTF-8")
	}
	if utf8.ValidString(text) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return errorAfter(text[:at], fmt.Sprintf("the text is not UTF-8 (byte 0x%02X): %s; save the file as UTF-8", text[at], likelyCause(text, at)))
}

// likelyCause tells the two usual legacy encodings apart: GBK writes Chinese
// as pairs of high bytes, while a Western accent stands alone among ASCII.
func likelyCause(text string, at int) string {
	if !utf8.FullRuneInString(text[at:]) && len(text)-at > 1 {
		return "it is cut off in the middle of a character"
	}
	paired, alone := 0, 0
	for i, end := at, min(at+sampleSize, len(text)); i < end; i++ {
		switch {
		case text[i] < utf8.RuneSelf:
		case i+1 < len(text) && text[i+1] >= utf8.RuneSelf, i > 0 && text[i-1] >= utf8.RuneSelf:
			paired++
		default:
			alone++
		}
	}
	if paired > alone {
		return "it looks like GBK (GB2312, GB18030; ANSI on Chinese Windows)"
	}
	return "it looks like Windows-1252 (Latin-1; ANSI on Western Windows)"
}

func errorAfter(before, msg string) *Error {
	before = unixLines(before)
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{strings.Count(before, "\n") + 1, utf8.RuneCountInString(lastLine) + 1, msg}
}

package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// A Line is one line of text, without its line end.
type Line struct {
	Number int // from 1, counting blank lines
	Text   string
}

// Lines yields the lines of r that are not blank, each as soon as it has
// arrived. A line that is not text, or is longer than maxLine bytes, yields its
// Number and an *Error, and the iteration goes on. Any other error is r's, and ends it.
func Lines(r io.Reader, maxLine int) iter.Seq2[Line, error] { return UTF8.Lines(r, maxLine) }

// Lines is like the function of that name, for text in e.
func (e Encoding) Lines(r io.Reader, maxLine int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		in := bufio.NewReaderSize(r, bufferSize)
		first, err := in.Peek(1)
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(Line{Number: 1}, err)
			}
			return
		}
		// The decoder waits for three bytes, so it would hold back a piped "y\n". No byte order mark starts with ASCII.
		if e.converts() || first[0] >= utf8.RuneSelf {
			in = bufio.NewReaderSize(transform.NewReader(in, e.decoder()), bufferSize)
		}
		reader := lineReader{in: in, limit: maxLine}
		for number := 1; ; number++ {
			readErr := reader.next()
			if readErr != nil && !errors.Is(readErr, io.EOF) {
				yield(Line{Number: number}, readErr)
				return
			}
			text, err := reader.text(e, number)
			if (err != nil || strings.TrimSpace(text) != "") && !yield(Line{number, text}, err) {
				return
			}
			if readErr != nil {
				return
			}
		}
	}
}

// A lineReader splits at LF, CRLF and CR. Unlike a bufio.Scanner it survives a line past its limit.
type lineReader struct {
	in      *bufio.Reader
	limit   int
	line    []byte
	tooLong bool
	afterCR bool
}

func (r *lineReader) next() error {
	r.line, r.tooLong = r.line[:0], false
	for {
		if _, err := r.in.Peek(1); err != nil {
			return err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		end := indexLineEnd(chunk)
		if end < 0 {
			r.afterCR = false
			r.take(len(chunk))
			continue
		}
		secondHalf := r.afterCR && end == 0 && chunk[0] == '\n'
		r.afterCR = chunk[end] == '\r'
		r.take(end)
		_, _ = r.in.Discard(1)
		if !secondHalf {
			return nil
		}
	}
}

// indexLineEnd is bytes.IndexAny for CR and LF, and several times as fast.
func indexLineEnd(data []byte) int {
	line, _, found := bytes.Cut(data, []byte("\n"))
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 || !found {
		return cr
	}
	return len(line)
}

// take moves n buffered bytes to the line, which cannot fail.
func (r *lineReader) take(n int) {
	if r.tooLong = r.tooLong || len(r.line)+n > r.limit; !r.tooLong {
		chunk, _ := r.in.Peek(n)
		r.line = append(r.line, chunk...)
	}
	_, _ = r.in.Discard(n)
}

func (r *lineReader) text(e Encoding, number int) (string, error) {
	if r.tooLong {
		return "", &Error{Line: number, Column: 1, Msg: "the line is longer than the limit of " + size(int64(r.limit)), TooLong: true}
	}
	// Files that were joined have a byte order mark at the start of each part.
	text := strings.TrimLeft(string(r.line), "\uFEFF")
	if err := e.check(text); err != nil {
		err.Line = number
		return "", err
	}
	return text, nil
}

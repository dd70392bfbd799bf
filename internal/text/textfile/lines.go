package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
)

// A Line is one line of text, without its line end.
type Line struct {
	Number int // from 1, counting blank lines
	Text   string
}

// Lines yields the lines of r that are not blank, each as soon as it has
// arrived. A line that is not text, or is longer than maxLine bytes, yields its
// Number and an *Error, and the iteration goes on. Any other error is r's, and ends it.
func Lines(r io.Reader, maxLine int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		decoded, err := decodeStream(r)
		if err != nil {
			yield(Line{Number: 1}, err)
			return
		}
		reader := lineReader{in: decoded, limit: maxLine}
		for number := 1; ; number++ {
			readErr := reader.next()
			if readErr != nil && !errors.Is(readErr, io.EOF) {
				yield(Line{Number: number}, readErr)
				return
			}
			text, err := reader.text(number)
			if (err != nil || strings.TrimSpace(text) != "") && !yield(Line{number, text}, err) {
				return
			}
			if readErr != nil {
				return
			}
		}
	}
}

// decodeStream tells the encoding from the first read, so that it never waits on a pipe for more.
func decodeStream(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(r, 64<<10)
	if start, err := in.Peek(2); errors.Is(err, io.EOF) {
		return bufio.NewReader(bytes.NewReader(start)), nil
	} else if err != nil {
		return nil, err
	}
	sample, _ := in.Peek(in.Buffered())
	if decoder := utf16Decoder(sample); decoder != nil {
		return bufio.NewReader(decoder.Reader(in)), nil
	}
	return in, nil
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
		end := bytes.IndexAny(chunk, "\r\n")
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

// take moves n buffered bytes to the line, which cannot fail.
func (r *lineReader) take(n int) {
	if r.tooLong = r.tooLong || len(r.line)+n > r.limit; !r.tooLong {
		chunk, _ := r.in.Peek(n)
		r.line = append(r.line, chunk...)
	}
	_, _ = r.in.Discard(n)
}

func (r *lineReader) text(number int) (string, error) {
	if r.tooLong {
		return "", &Error{number, 1, "the line is longer than the limit of " + size(int64(r.limit))}
	}
	// Files that were joined have a mark at the start of each part.
	text := strings.TrimLeft(string(r.line), byteOrderMark)
	if err := check(text); err != nil {
		err.Line = number
		return "", err
	}
	return text, nil
}

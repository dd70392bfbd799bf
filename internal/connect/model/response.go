package model

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// drainTimeout is how long a finished stream may take to close. Waiting for that
// lets its connection be reused.
const drainTimeout = 100 * time.Millisecond

// A responseBody is the body of a successful response: JSON, or server-sent events.
type responseBody struct {
	header  http.Header
	reader  *bufio.Reader
	timer   *time.Timer // cancels the request
	timeout time.Duration
	since   time.Time // when the timer was last started
	begun   bool      // a stream has had a piece of the reply
}

func readFailure(err error) *failure {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok || errors.Is(err, bufio.ErrTooLong) {
		return failf("the answer is larger than %d MiB", maxResponseSize>>20)
	}
	return cutOff()
}

// isStream looks at the body, because servers send the wrong Content-Type for both kinds.
func (b *responseBody) isStream() bool {
	for {
		first, _, err := b.reader.ReadRune()
		if err != nil {
			return false
		}
		if !strings.ContainsRune(" \t\r\n\ufeff", first) {
			_ = b.reader.UnreadRune() // cannot fail after ReadRune
			break
		}
	}
	start, _ := b.reader.Peek(3) // a shorter body is no stream
	return bytes.HasPrefix(start, []byte(":")) || mentions(string(start), "dat", "eve", "id:", "ret")
}

// decode reads a whole JSON body into v, and returns its text too.
func (b *responseBody) decode(v any) ([]byte, error) {
	data, err := io.ReadAll(b.reader)
	if err != nil {
		return nil, readFailure(err)
	}
	return data, decodeJSON(data, v)
}

// decodeJSON tells JSON that stops early, which is worth a retry, from what is not JSON at all.
func decodeJSON(data []byte, v any) error {
	if json.Unmarshal(data, v) == nil {
		return nil
	}
	err := json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return cutOff()
	}
	return unreadable(data)
}

// events passes the data of each server-sent event to handle, until that reports the last one.
func (b *responseBody) events(handle func(data string) (last bool, err error)) error {
	return b.follow(handle, func(yield func(string, error) bool) {
		// The added blank line completes a final event that lacks one.
		stream := io.MultiReader(b.reader, strings.NewReader("\n\n"))
		for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: 2 * maxResponseSize}) {
			switch {
			case err != nil:
				err = readFailure(err)
			case event.Type == "error":
				err = reportedFailure(json.RawMessage(event.Data))
			}
			if !yield(event.Data, err) {
				return
			}
		}
	})
}

// lines is events for a stream of JSON values.
func (b *responseBody) lines(handle func(data string) (last bool, err error)) error {
	return b.follow(handle, func(yield func(string, error) bool) {
		for decoder := json.NewDecoder(b.reader); ; {
			var line json.RawMessage
			err := decoder.Decode(&line)
			if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
				rest, _ := io.ReadAll(decoder.Buffered())
				err = unreadable(rest)
			} else if err != nil {
				err = readFailure(err)
			}
			if !yield(string(line), err) {
				return
			}
		}
	})
}

// follow reads a stream. One that ends before its last piece is cut off. Only
// a piece that adds to the reply restarts the timeout.
func (b *responseBody) follow(handle func(data string) (last bool, err error), pieces iter.Seq2[string, error]) error {
	var waited time.Duration // since the reply last grew
	for data, err := range pieces {
		if err != nil {
			return err
		} else if data == "" {
			continue
		}
		b.timer.Stop() // time spent in handle does not count against the server
		if waited += time.Since(b.since); addsToReply(data) {
			waited, b.begun = 0, true
		}
		last, err := handle(data)
		if err != nil {
			return err
		}
		if last {
			b.timer.Reset(drainTimeout)
			_, _ = io.Copy(io.Discard, b.reader) // the reply is whole either way
			return nil
		}
		if waited >= b.timeout {
			return timedOut(b.timeout)
		}
		b.since = time.Now()
		b.timer.Reset(b.timeout - waited)
	}
	return cutOff()
}

// addsToReply reports whether an event of any API has a piece of text,
// reasoning or a tool call, under whatever name its server gives that.
func addsToReply(data string) bool {
	return slices.ContainsFunc([]string{"choices.0.delta", "choices.0.message", "delta", "content_block", "message", "item"}, func(path string) bool {
		return hasText(gjson.Get(data, path))
	})
}

// hasText ignores the members that describe a piece, since an empty piece has them too.
func hasText(v gjson.Result) (found bool) {
	if v.Type != gjson.JSON {
		return v.Str != ""
	}
	v.ForEach(func(key, member gjson.Result) bool {
		found = !slices.Contains([]string{"role", "type", "id", "format", "model", "status"}, key.Str) && hasText(member)
		return !found
	})
	return found
}

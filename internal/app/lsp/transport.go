package lsp

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"

	"go.lsp.dev/jsonrpc2"
)

// maxMessage is the size of the largest message that is read, in bytes.
const maxMessage = 64 << 20

// An incoming is a message, or why it could not be understood.
type incoming struct {
	jsonrpc2.Message
	err error
}

// readMessages sends all that it reads. The library's own stream cannot find the next message after a broken header.
func readMessages(r io.Reader, to chan<- incoming, done <-chan struct{}) {
	defer close(to)
	in := bufio.NewReader(r)
	for {
		length, err := readHeader(in)
		if err != nil {
			return
		}
		var m incoming
		body, err := io.ReadAll(io.LimitReader(in, min(length, maxMessage)))
		if length > maxMessage {
			_, err = io.CopyN(io.Discard, in, length-maxMessage)
			m.err = jsonrpc2.Errorf(jsonrpc2.InvalidRequest, "the message is larger than %d MiB", maxMessage>>20)
		} else {
			m.Message, m.err = jsonrpc2.DecodeMessage(body)
		}
		if err != nil {
			return
		}
		select {
		case to <- m:
		case <-done:
			return
		}
	}
}

// readHeader passes over whatever comes before the next header that has a length.
func readHeader(in *bufio.Reader) (int64, error) {
	const name = "content-length:"
	for length := int64(-1); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		line = bytes.ToLower(bytes.TrimSpace(line))
		if at := bytes.LastIndex(line, []byte(name)); at >= 0 {
			if length, err = strconv.ParseInt(string(bytes.TrimSpace(line[at+len(name):])), 10, 64); err != nil {
				length = -1
			}
		} else if len(line) == 0 && length >= 0 {
			return length, nil
		}
	}
}

func writeMessage(w io.Writer, m jsonrpc2.Message) error {
	body := jsonrpc2.AppendMessage(nil, m)
	_, err := fmt.Fprintf(w, "Content-Length: %d\r\n\r\n%s", len(body), body)
	return err
}

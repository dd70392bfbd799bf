package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/graphrun/graphrun/internal/app/server/web"
	"github.com/graphrun/graphrun/internal/service"
)

// ServeStdio serves one client until in or ctx ends. Either cancels the calls that are under way.
func (s *Server) ServeStdio(ctx context.Context, client service.Client, in io.Reader, out *os.File, maxLine int) error {
	s.local = caller{Client: client, present: ctx, leavingCancels: true}
	messages, checked := io.Pipe()
	go func() { checked.CloseWithError(passMessages(in, checked, out, maxLine)) }()
	return s.protocol.Run(ctx, &sdk.IOTransport{Reader: messages, Writer: out, MaxLineLength: -1})
}

// passMessages answers a line that is no message, at which the SDK would end the session with
// all its calls. Both write a line at a time, and a file keeps such writes apart.
func passMessages(in io.Reader, to io.Writer, client *os.File, maxLine int) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		var err error
		if fault := faultOf(line); fault != nil {
			err = web.Encode(client, object{"jsonrpc": "2.0", "id": nil, "error": fault})
		} else {
			_, err = to.Write(append(bytes.Clone(line), '\n'))
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is longer than the limit of %d MiB", maxLine>>20)
	}
	return lines.Err()
}

func faultOf(line []byte) *jsonrpc.Error {
	if !json.Valid(line) {
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON"}
	}
	if line[0] == '[' { // a batch, which the oldest versions have
		return nil
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	return nil
}

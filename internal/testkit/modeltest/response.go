package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Response is what the server answers to a chat request. It is streamed a
// word at a time if the request asks. Its usage counts a token for each word.
type Response struct {
	Text      string // with a Status, the error's message
	Reasoning string // what the model thought before it
	ToolCalls []ToolCall
	Status    int           // an HTTP error to send instead, with Retry-After: 0
	NoWait    bool          // leaves that header out
	Delay     time.Duration // before the first byte
	Cut       bool          // the connection drops after the text
}

func (r Response) write(ctx context.Context, w http.ResponseWriter, request Request, api api) {
	select {
	case <-time.After(r.Delay):
	case <-ctx.Done():
		return
	}
	switch {
	case r.Status != 0 && r.Status != http.StatusOK:
		if !r.NoWait {
			w.Header().Set("Retry-After", "0") // so that retries do not slow a test
		}
		writeError(w, r.Status, cmp.Or(r.Text, http.StatusText(r.Status)))
	case request.Stream:
		w.Header().Set("Content-Type", "text/event-stream")
		text, rest := api.(eventAPI).events(r, request)
		if sendEvents(w, text); r.Cut {
			panic(http.ErrAbortHandler)
		}
		sendEvents(w, rest)
	case r.Cut:
		send(w, `{"id":`)
		panic(http.ErrAbortHandler)
	default:
		writeJSON(w, http.StatusOK, api.whole(r, request))
	}
}

// sendEvents names each event by its type, if it has one. A nil event ends a stream of chat completions.
func sendEvents(w http.ResponseWriter, events []members) {
	for _, event := range events {
		data, _ := json.Marshal(event) //nolint:errchkjson // Only strings and numbers.
		switch name, named := event["type"].(string); {
		case event == nil:
			send(w, "data: [DONE]\n\n")
		case named:
			send(w, "event: "+name+"\ndata: "+string(data)+"\n\n")
		default:
			send(w, "data: "+string(data)+"\n\n")
		}
	}
}

// send ignores errors, which mean that the client has left.
func send(w http.ResponseWriter, text string) {
	_, _ = fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

func (r Response) words() []string { return slices.Collect(strings.SplitAfterSeq(r.Text, " ")) }

func (r Response) tokens(request Request) (input, output int) {
	for _, m := range request.Messages {
		input += len(strings.Fields(m.Content))
	}
	return input, len(strings.Fields(r.Text)) + len(r.ToolCalls)
}

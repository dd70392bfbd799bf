package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A Response is what the server answers to a chat request. It is streamed a
// word at a time if the request asks. Its usage counts a token for each word.
type Response struct {
	Text      string // with a Status, the error's message
	ToolCalls []ToolCall
	Status    int           // an HTTP error to send instead, with Retry-After: 0
	Delay     time.Duration // before the first byte
	Cut       bool          // the connection drops after the text
}

func (r Response) write(ctx context.Context, w http.ResponseWriter, request Request) {
	select {
	case <-time.After(r.Delay):
	case <-ctx.Done():
		return
	}
	switch {
	case r.Status != 0 && r.Status != http.StatusOK:
		writeError(w, r.Status, cmp.Or(r.Text, http.StatusText(r.Status)))
	case request.Stream:
		r.stream(w, request)
	case r.Cut:
		send(w, `{"choices":[{"message":`)
		panic(http.ErrAbortHandler)
	default:
		message := members{"role": "assistant", "content": r.Text, "tool_calls": r.calls()}
		writeJSON(w, http.StatusOK, r.finalChunk("message", message, request))
	}
}

func (r Response) stream(w http.ResponseWriter, request Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(chunk members) {
		data, _ := json.Marshal(chunk) //nolint:errchkjson // Only strings and numbers.
		send(w, "data: "+string(data)+"\n\n")
	}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		event(members{"choices": []members{{"delta": members{"content": word}}}})
	}
	if r.Cut {
		panic(http.ErrAbortHandler)
	}
	event(r.finalChunk("delta", members{"tool_calls": r.calls()}, request))
	send(w, "data: [DONE]\n\n")
}

// send ignores errors, which mean that the client has left.
func send(w http.ResponseWriter, text string) {
	_, _ = fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

func (r Response) calls() []members {
	var calls []members
	for i, call := range r.ToolCalls {
		calls = append(calls, members{
			"index": i, "id": call.ID, "type": "function", "function": members{"name": call.Name, "arguments": call.Args},
		})
	}
	return calls
}

func (r Response) finalChunk(key string, message members, request Request) members {
	reason := "stop"
	if len(r.ToolCalls) > 0 {
		reason = "tool_calls"
	}
	input, output := 0, len(strings.Fields(r.Text))+len(r.ToolCalls)
	for _, m := range request.Messages {
		input += len(strings.Fields(m.Content))
	}
	return members{
		"model":   request.Model,
		"choices": []members{{"index": 0, key: message, "finish_reason": reason}},
		"usage":   members{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output},
	}
}

// Model is a mock model on loopback that repeats the last message after a
// delay. Offered tools, it first counts with the one named next. It prints its
// URL, and ends with its standard input.
//
// It shares the cores with what is measured, so it does as little as it can:
// each word is an event of its own, but all go out in one write.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/graphrun/graphrun/bench/job"
)

func main() {
	delay := flag.Duration("delay", 0, "the time that an answer takes")
	flag.Parse()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		due := time.After(*delay)
		var chat request
		if err := json.NewDecoder(r.Body).Decode(&chat); err != nil || len(chat.Messages) == 0 {
			http.Error(w, "expected messages", http.StatusBadRequest)
			return
		}
		contentType, answer := chat.answer()
		<-due
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		_, _ = w.Write(answer) // the client reports what it lacks
	}))
	defer server.Close()
	fmt.Println(server.URL + "/v1")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

type request struct {
	Messages []struct{ Content string }
	Tools    []struct{}
}

// answer takes a request with tools for the first turn of its thread. It streams
// no answer to those, so that every agent has the same to read.
func (r request) answer() (contentType string, body []byte) {
	text, rounds := r.Messages[len(r.Messages)-1].Content, len(r.Messages)/2
	switch {
	case len(r.Tools) == 0:
		return "text/event-stream", events(text)
	case rounds == 0:
		return whole("tool_calls", call(rounds, "0"))
	case rounds < job.Rounds:
		return whole("tool_calls", call(rounds, text))
	default:
		return whole("stop", `"content":"`+text+" "+r.Messages[0].Content+`"`)
	}
}

func call(round int, n string) string {
	return fmt.Sprintf(`"content":null,"tool_calls":[{"id":"call_%d","type":"function","function":{"name":"next","arguments":"{\"n\":%s}"}}]`, round, n)
}

func whole(reason, members string) (contentType string, body []byte) {
	return "application/json", fmt.Appendf(nil, `{"choices":[{"index":0,"message":{"role":"assistant",%s},"finish_reason":%q}],`+
		`"usage":{"prompt_tokens":90,"completion_tokens":10,"total_tokens":100}}`, members, reason)
}

// events streams text, which must need no escapes in JSON.
func events(text string) []byte {
	stream := make([]byte, 0, 4<<10)
	for word := range strings.SplitAfterSeq(text, " ") {
		stream = append(stream, `data: {"choices":[{"delta":{"content":"`...)
		stream = append(stream, word...)
		stream = append(stream, "\"}}]}\n\n"...)
	}
	return append(stream, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n"...)
}

// Model is a mock model on loopback that repeats the last message after a
// delay. It prints its URL, and ends with its standard input.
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
)

func main() {
	delay := flag.Duration("delay", 0, "the time that an answer takes")
	flag.Parse()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		due := time.After(*delay)
		var request struct{ Messages []struct{ Content string } }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Messages) == 0 {
			http.Error(w, "expected messages", http.StatusBadRequest)
			return
		}
		answer := events(request.Messages[len(request.Messages)-1].Content)
		<-due
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		_, _ = w.Write(answer) // the client reports what it lacks
	}))
	defer server.Close()
	fmt.Println(server.URL + "/v1")
	_, _ = io.Copy(io.Discard, os.Stdin)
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

package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestALargeBodyGets413(t *testing.T) {
	t.Parallel()
	_, s := launch(t, "--max-body", "1000")
	body := turn("echo", strings.Repeat("x", 1000))
	refused(t, s.Try("POST /runs/wait", body), http.StatusRequestEntityTooLarge, "--max-body")
	refused(t, s.Try("POST /v1/chat/completions", body), http.StatusRequestEntityTooLarge, "--max-body")

	unannounced, err := http.Post(s.URL+"/runs/wait", "application/json", io.MultiReader(strings.NewReader(body)))
	must(t, err)
	defer unannounced.Body.Close()
	equal(t, "a body in chunks", unannounced.StatusCode, http.StatusRequestEntityTooLarge)
}

func TestASmallBodyWithAHugeCountIsRefused(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("POST /threads/t/runs/wait", turn("chat", "hello"))
	list := func(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	call := `{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{\"a\": ` + list(140_000, "0") + `}"}}]}`
	for route, body := range map[string]string{
		"POST /runs/wait":           `{"assistant_id": "chat", "input": {"messages": %s}}`,
		"POST /threads/t/runs":      `{"assistant_id": "chat", "command": {"update": {"messages": %s}}}`,
		"POST /threads/t/state":     `{"values": {"messages": %s}}`,
		"POST /v1/chat/completions": `{"model": "chat", "messages": %s}`,
	} {
		refused(t, s.Try(route, fmt.Sprintf(body, list(270_000, `"a"`))), http.StatusRequestEntityTooLarge, "more than 262144 list items")
		contains(t, s.Try(route, fmt.Sprintf(body, list(20_001, `"a"`))).Body, "messages: there are 20001 messages")
	}
	refused(t, s.Try("POST /threads/t/state", `{"values": {"messages": `+list(2, call)+`}}`), http.StatusUnprocessableEntity, "at most 262144")
	equal(t, "the thread", s.Said("t"), `["hello","You said hello"]`)
}

func TestAFullQueueGets429(t *testing.T) {
	t.Parallel()
	site, s := launch(t, "--max-runs", "1", "--max-queue", "2")
	accepted := []string{s.Begin("a", "chat", "hang")}
	site.AwaitRequests(1)
	accepted = append(accepted, s.Begin("a", "chat", "behind its thread"), s.Begin("b", "chat", "behind the limit"))
	contains(t, s.Do("GET /metrics", "").Body, "graphrun_runs_running 1\n", "graphrun_runs_waiting 2\n")

	for _, thread := range []string{"a", "c"} {
		reply := s.Try("POST /threads/"+thread+"/runs", turn("chat", "too many"))
		refused(t, reply, http.StatusTooManyRequests, "too many runs")
		equal(t, "Retry-After", reply.Header.Get("Retry-After"), "1")
	}
	equal(t, "calls while full", len(site.Model.Requests()), 1)
	site.Open()
	for _, run := range accepted {
		equal(t, run, ending(s, run), "success")
	}
	equal(t, "the refused thread", s.Try("GET /threads/c", "").Status, http.StatusNotFound)
	equal(t, "a later run", ending(s, s.Begin("c", "chat", "room again")), "success")
}

func TestAClientThatStallsHoldsUpNobody(t *testing.T) {
	t.Parallel()
	site, s := launch(t, "--max-runs", "1")
	stall := func(body string, length int) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		_, err = fmt.Fprintf(conn, "POST /threads/t/runs/stream HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", length, body)
		must(t, err)
	}
	stall(`{"assistant_id"`, 100)
	// Each partial message repeats all before it: 25 MB, which no socket buffers.
	body := turn("chat", strings.Repeat(strings.Repeat("x", 199)+" ", 500), `"stream_mode": "messages"`)
	stall(body, len(body))
	site.AwaitRequests(1)

	next := s.Do("POST /threads/t/runs/wait", turn("chat", "next"))
	equal(t, "the turn after it", next.Get("messages.3.content"), "You said next")
	if metrics := s.Do("GET /metrics", "").Body; strings.Contains(metrics, "runs/stream") {
		t.Errorf("the stalled requests should still be open:\n%s", metrics)
	}
}

func TestARunOutlivesItsClientUnlessAskedNotTo(t *testing.T) {
	t.Parallel()
	site, s := launch(t)
	abandon := func(thread string, requests int, more ...string) string {
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		response, err := s.Send(ctx, "POST /threads/"+thread+"/runs/stream", turn("chat", "hang", more...))
		must(t, err)
		defer response.Body.Close()
		site.AwaitRequests(requests)
		return response.Header.Get("Content-Location")
	}
	kept, cancelled := abandon("kept", 1), abandon("cancelled", 2, `"on_disconnect": "cancel"`)
	equal(t, "on_disconnect cancel", ending(s, cancelled), "interrupted")
	refused(t, s.Try("POST /threads/cancelled/runs/wait", `{"assistant_id": "chat"}`), http.StatusConflict, "was cancelled, and cannot go on")
	head := s.Do("GET /threads/cancelled/state", "").Get("checkpoint")
	refused(t, s.Try("POST /threads/cancelled/runs/wait", `{"assistant_id": "chat", "checkpoint": `+head+`}`), http.StatusConflict, "was cancelled")
	site.Open()
	equal(t, "by default", ending(s, kept), "success")
}

package server_test

import "testing"

func TestThreadsAreFoundByWhatClientsSend(t *testing.T) {
	t.Parallel()
	_, s := launch(t)
	s.Do("POST /threads", `{"thread_id": "new", "metadata": {"graph_id": "echo", "team": "red"}}`)
	s.Do("POST /threads", `{"thread_id": "moved", "metadata": {"graph_id": "chat", "team": "red"}}`)
	s.Do("POST /threads/moved/runs/wait", turn("echo", "one"))
	s.Do("POST /threads/paused/runs/wait", turn("echo", "two", `"interrupt_before": ["say"]`, `"context": {"user_id": "ann"}`))
	s.Do("PATCH /threads/paused", `{"metadata": {"team": "blue", "tags": {"b": 1, "a": [2]}}}`)
	for body, want := range map[string]string{
		`{"metadata": {"graph_id": "echo"}}`:                          `["paused","moved","new"]`,
		`{"metadata": {"graph_id": "echo"}, "limit": 1, "offset": 1}`: `["moved"]`,
		`{"metadata": {"graph_id": "chat"}}`:                          `[]`,
		`{"metadata": {"assistant_id": "echo", "team": "red"}}`:       `["moved"]`,
		`{"metadata": {"assistant_id": ["echo"]}}`:                    `[]`,
		`{"metadata": {"tags": {"a": [2.0], "b": 1}}}`:                `["paused"]`,
		`{"metadata": {"tags": null}, "status": "idle"}`:              `["moved","new"]`,
		`{"status": "interrupted", "user_id": "ann"}`:                 `["paused"]`,
		`{"status": "busy"}`:                                          `[]`,
		`{"ids": ["new", "none", "paused"]}`:                          `["paused","new"]`,
		`{"ids": ["new", "paused"], "metadata": {"team": "red"}}`:     `["new"]`,
	} {
		equal(t, body, s.Do("POST /threads/search", body).Get("#.thread_id"), want)
	}
}

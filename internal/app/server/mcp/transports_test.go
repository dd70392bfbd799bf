package mcp_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}, "clientInfo": {"name": "test", "version": "1"}}}`

func callMessage(tool, message string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": %q, "arguments": {"message": %q, "thread": "t"}}}`, tool, message)
}

// openSession makes the server's plain client that of a new session.
func openSession(server *servertest.Client) string {
	server.Header.Set("Content-Type", "application/json")
	server.Header.Set("Accept", "application/json, text/event-stream")
	server.Header.Del("Mcp-Session-Id")
	id := server.Do("POST /mcp", initialize).Header.Get("Mcp-Session-Id")
	server.Header.Set("Mcp-Session-Id", id)
	return id
}

func TestTheEndOfInputCancelsCalls(t *testing.T) {
	site := newSite(t)
	var stdout, stderr bytes.Buffer
	cmd := site.Command(program, "mcp", site.Flows, "--log-level", "debug")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	fmt.Fprintln(stdin, initialize+"\nhello\n\n{}\r\n"+callMessage("chat", "hang"))
	site.AwaitRequests(1)
	must(t, stdin.Close())
	must(t, cmd.Wait())

	equal(t, "the log is on standard error", strings.Contains(stderr.String(), "loaded a flow"), true)
	for _, code := range []string{"-32700", "-32600"} {
		equal(t, "errors with the code "+code, strings.Count(stdout.String(), code), 1)
	}
	for line := range strings.Lines(stdout.String()) {
		equal(t, "the protocol of "+line, gjson.Get(line, "jsonrpc").Str, "2.0")
	}
	has(t, connect(t, overStdio(site), newest, nil).call("chat", object{"thread": "t"}), "status", "cancelled")
}

func TestASignalCancelsACallAndAKillLeavesItToTheNextProcess(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{syscall.SIGTERM: "cancelled", syscall.SIGKILL: "done"} {
		t.Run(want, func(t *testing.T) {
			site := newSite(t)
			cmd := site.Command(program, "mcp", site.Flows)
			stdin, err := cmd.StdinPipe()
			must(t, err)
			must(t, cmd.Start())
			fmt.Fprintln(stdin, initialize+"\n"+callMessage("chat", "hang"))
			site.AwaitRequests(1)
			must(t, cmd.Process.Signal(signal))
			equal(t, "a clean exit", cmd.Wait() == nil, signal == syscall.SIGTERM)
			site.Open()
			c := connect(t, overStdio(site), newest, nil)
			servertest.Eventually(t, want, func() bool { return c.call("chat", object{"thread": "t"}).Get("status").Str == want })
		})
	}
}

func TestGuardsAndLimits(t *testing.T) {
	site := newSite(t)
	open, keyed := site.Launch(program, "--max-body", "2000", "--max-upload", "8000"), site.Launch(program, "--api-key", "key")
	openSession(open.Client)
	for name, foreign := range map[string]string{"Origin": "http://other.example", "Host": "other.example"} {
		open.Header.Set(name, foreign)
		equal(t, name, open.Try("POST /mcp", callMessage("echo", "hi")).Status, http.StatusForbidden)
		open.Header.Del(name)
	}
	file := func(size int) string {
		return "data:text/plain;base64," + base64.StdEncoding.EncodeToString(bytes.Repeat([]byte("a"), size))
	}
	equal(t, "a long message", open.Try("POST /mcp", callMessage("echo", strings.Repeat("a", 3000))).Status, http.StatusRequestEntityTooLarge)
	equal(t, "a large file", open.Try("POST /mcp", callMessage("echo", file(9000))).Status, http.StatusRequestEntityTooLarge)
	equal(t, "what is not JSON", open.Try("POST /mcp", "{").Status, http.StatusBadRequest)
	c := connect(t, overHTTP(open.Client), newest, nil)
	c.refused("echo", object{"message": "data:" + strings.Repeat("a", 3000)}, "too large")
	has(t, c.call("echo", object{"message": file(3000)}), "status", "done")

	keyed.Header.Set("X-Api-Key", "key")
	keyed.Header.Set("Host", "behind.a.proxy.example")
	openSession(keyed.Client)
	keyed.Do("POST /mcp", callMessage("echo", "hi"))
	keyed.Header.Del("X-Api-Key")
	equal(t, "a session without the key", keyed.Try("POST /mcp", callMessage("echo", "hi")).Status, http.StatusUnauthorized)
}

func TestACallWithAHugeCountIsRefused(t *testing.T) {
	site := newSite(t)
	items := make([]int, 270_000)
	connect(t, overStdio(site), newest, nil).refused("echo", object{"message": items}, "more than 262144 list items")
	server := site.Launch(program)
	openSession(server.Client)
	huge := strings.Replace(callMessage("echo", "hi"), `"hi"`, "["+strings.Repeat("0,", len(items))+"0]", 1)
	equal(t, "over HTTP", server.Try("POST /mcp", huge).Status, http.StatusRequestEntityTooLarge)
}

func TestLeavingASessionCancelsNothing(t *testing.T) {
	site := newSite(t)
	server := site.Launch(program)
	leave := func(tool, message string, once func()) {
		openSession(server.Client)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { once(); cancel() }()
		if response, err := server.Send(ctx, "POST /mcp", callMessage(tool, message)); err == nil {
			<-ctx.Done()
			response.Body.Close()
		}
		server.Do("DELETE /mcp", "") // it waits for the call
	}
	status := func() string { return server.Try("GET /threads/t", "").Get("status") }

	leave("agent", "hang", func() { site.AwaitRequests(1) })
	site.Open()
	servertest.Eventually(t, "the run's end", func() bool { return status() == "idle" })
	equal(t, "the thread", server.Said("t"), `["hang","You said hang"]`)

	leave("agent", "refund", func() { site.AwaitRequests(2) })
	servertest.Eventually(t, "the approval", func() bool { return status() == "interrupted" })
}

func TestTheOldestSessionMakesRoom(t *testing.T) {
	server := newSite(t).Launch(program)
	first, second := openSession(server.Client), openSession(server.Client)
	for range 999 {
		openSession(server.Client)
	}
	ping := func(session string) int {
		server.Header.Set("Mcp-Session-Id", session)
		return server.Try("POST /mcp", `{"jsonrpc": "2.0", "id": 2, "method": "ping"}`).Status
	}
	servertest.Eventually(t, "the end of the first", func() bool { return ping(first) == http.StatusNotFound })
	equal(t, "the second", ping(second), http.StatusOK)
}

func TestADrainEndsCallsWithTheirThreads(t *testing.T) {
	site := newSite(t)
	server, asked := site.Launch(program), make(chan struct{})
	c := connect(t, overHTTP(server.Client), withSessions, person(func(context.Context, string, gjson.Result) *sdk.ElicitResult {
		close(asked)
		<-t.Context().Done()
		return &sdk.ElicitResult{Action: "cancel"}
	}))
	running, waiting := make(chan gjson.Result), make(chan gjson.Result)
	go func() { defer close(running); running <- c.try("chat", object{"message": "hang"}) }()
	go func() { defer close(waiting); waiting <- c.try("ask", object{"message": "book", "thread": "t"}) }()
	<-asked
	site.AwaitRequests(1)

	must(t, server.Process.Signal(syscall.SIGTERM))
	servertest.Eventually(t, "the drain", func() bool { return server.Try("GET /ready", "").Status != http.StatusOK })
	c.refused("echo", object{"message": "late"}, "the server is stopping")
	site.Open()
	has(t, <-running, "structuredContent.reply", "You said hang")
	has(t, <-waiting, "structuredContent.thread", "t", "structuredContent.status", "waiting")
	must(t, server.Wait())
}

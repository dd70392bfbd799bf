// Package servertest gives tests flows to serve, a mock model, and clients. It is for tests only.
package servertest

import (
	"bufio"
	"embed"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

//go:embed flows
var flows embed.FS

// Twice is a flow with two calls a turn, so that one can be finished while the other hangs.
const Twice = `version: 1
state:
  messages: messages
  draft: string
nodes:
  prepare: {type: llm, prompt: "prepare ${input}", into: draft}
  answer: {type: llm}
edges:
  - {from: START, to: prepare}
  - {from: prepare, to: answer}
`

// A Site is a folder of flows, a database's path and a model, for servers to share.
type Site struct {
	Flows, DB string
	Model     *modeltest.Server

	tb   testing.TB
	gate chan struct{}
	// Open lets the model answer the messages that begin with "hang".
	Open func()
}

// NewSite returns a site whose model repeats the last message after "You said".
// It refuses "fail", breaks off at the first "cut", and calls a tool for "refund".
func NewSite(tb testing.TB) *Site {
	dir := tb.TempDir()
	s := &Site{Flows: filepath.Join(dir, "flows"), DB: filepath.Join(dir, "test.db"), tb: tb, gate: make(chan struct{})}
	Must(tb, os.CopyFS(dir, flows))
	s.Model, s.Open = modeltest.Start(tb, s.answer), sync.OnceFunc(func() { close(s.gate) })
	tb.Cleanup(s.Open)
	return s
}

func (s *Site) answer(r modeltest.Request) modeltest.Response {
	if response, isShipped := modeltest.Shipped(r); isShipped {
		return response
	}
	text := r.Last().Content
	switch {
	case text == "fail":
		return modeltest.Response{Status: http.StatusBadRequest, Text: "out of order"}
	case text == "cut" && s.Asked(text) == 1:
		return modeltest.Response{Text: "Half a", Cut: true}
	case text == "refund":
		return modeltest.Response{ToolCalls: []modeltest.ToolCall{{Name: "refund", Args: `{"order": "7"}`}}}
	case strings.HasPrefix(text, "hang"):
		<-s.gate
	}
	return modeltest.Response{Text: "You said " + text}
}

// AwaitRequests returns once the model has had n requests.
func (s *Site) AwaitRequests(n int) {
	s.tb.Helper()
	Eventually(s.tb, "the model's requests", func() bool { return len(s.Model.Requests()) >= n })
}

// Asked counts the model's requests whose last message was text.
func (s *Site) Asked(text string) (n int) {
	for _, request := range s.Model.Requests() {
		if request.Last().Content == text {
			n++
		}
	}
	return n
}

// Write adds a file to the flows, or replaces it.
func (s *Site) Write(name, text string) {
	s.tb.Helper()
	Must(s.tb, os.WriteFile(filepath.Join(s.Flows, name), []byte(text), 0o600))
}

// Must ends the test if err is not nil.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Eventually waits for holds, and ends the test if that takes far too long.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain for %s", what)
		}
	}
}

// Command prepares a command on the site's database and model, with no settings from the environment.
func (s *Site) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.tb.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GRAPHRUN_") || strings.HasPrefix(v, "OTEL_") || strings.HasPrefix(v, "OPENAI_")
	})
	cmd.Env = append(cmd.Env, "GRAPHRUN_DB="+s.DB, "GRAPHRUN_MODEL=openai/mock", "GRAPHRUN_BASE_URL="+s.Model.URL)
	return cmd
}

// A Process is graphrun serve, running.
type Process struct {
	*Client
	*exec.Cmd
	log string
}

// Launch runs program as a server of the site, until the test ends.
func (s *Site) Launch(program string, flags ...string) Process {
	s.tb.Helper()
	log, err := os.Create(filepath.Join(s.tb.TempDir(), "log"))
	Must(s.tb, err)
	defer log.Close()
	p := Process{Cmd: s.Command(program, append([]string{"serve", s.Flows, "--addr", "127.0.0.1:0"}, flags...)...), log: log.Name()}
	p.Stderr = log
	stdout, err := p.StdoutPipe()
	Must(s.tb, err)
	Must(s.tb, p.Start())
	s.tb.Cleanup(func() {
		p.Kill()
		if _, race, found := strings.Cut(p.Log(), "DATA RACE"); found {
			s.tb.Errorf("the server has a data race:%s", race)
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_, url, started := strings.Cut(strings.TrimSpace(line), " at ")
	if !started {
		s.tb.Fatalf("the server did not start: %s", p.Log())
	}
	p.Client = newClient(s.tb, url)
	return p
}

// Kill ends the server as kill -9 does, unless it has ended.
func (p Process) Kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// Log returns what the server has logged so far.
func (p Process) Log() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

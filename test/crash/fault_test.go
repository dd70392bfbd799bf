//go:build unix

package crash

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// wantMapDone wants map.yaml's results, and the items that the model was asked about.
func (s *deployment) wantMapDone(thread, calls string) {
	s.Helper()
	if got := fmt.Sprint(s.show(thread).State["results"]); got != "[re 0 re 1 re 2 re 3]" {
		s.Errorf("the results are %s", got)
	}
	var asked []string
	for _, r := range s.model.Requests() {
		asked = append(asked, r.Last().Content)
	}
	if got := strings.Join(asked, " "); got != calls {
		s.Errorf("the calls were %s, want %s", got, calls)
	}
}

// echoExceptThird is echo, except that instead answers the third call.
func echoExceptThird(instead func() modeltest.Response) func(modeltest.Request) modeltest.Response {
	var calls atomic.Int32
	return func(r modeltest.Request) modeltest.Response {
		if calls.Add(1) == 3 {
			return instead()
		}
		return echo(r)
	}
}

func TestASignalEndsTheRunWithFinishedWorkSaved(t *testing.T) { onEachStore(t, testSignals) }

func testSignals(t *testing.T, deploy deploymentMaker) {
	for signal, code := range map[os.Signal]int{os.Interrupt: 130, syscall.SIGTERM: 130, os.Kill: -1} {
		called := make(chan struct{})
		s, thread := deploy(t, echoExceptThird(func() modeltest.Response {
			close(called)
			return modeltest.Response{Delay: time.Hour}
		})), newThread()
		p := s.command("run", "map.yaml", "-t", thread)
		s.must(p.Start())
		<-called
		s.must(p.Process.Signal(signal))
		if s.finish(p, code); signal != os.Kill {
			s.contains(&p.stderr, "graphrun resume map.yaml --thread "+thread)
		}
		s.waitForDisconnect()
		if status := s.show(thread).Status; status != "unfinished" {
			t.Errorf("after %v the thread is %s", signal, status)
		}
		s.exits(0, "resume", "map.yaml", "-t", thread)
		s.wantMapDone(thread, "0 1 2 2 3")
	}
}

func TestARetryRepeatsOnlyTheItemThatFailed(t *testing.T) {
	s, thread := deployOnFile(t, echoExceptThird(func() modeltest.Response { return modeltest.Response{Status: http.StatusBadRequest} })), newThread()
	s.exits(0, "run", "map.yaml", "-t", thread)
	s.wantMapDone(thread, "0 1 2 2 3")
}

func TestAFullDiskFailsTheRunAndLosesNothingEarlier(t *testing.T) {
	s := deployOnFile(t, echoExceptThird(func() modeltest.Response { return modeltest.Response{Text: strings.Repeat("x", 1<<20)} }))
	cramped := func(args ...string) *process {
		p := s.command(args...)
		p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 512 && exec "$@"`, "sh"}, p.Args...)
		return p
	}
	s.contains(&s.finish(cramped("run", "map.yaml", "-t", "t"), 1).stderr, s.db, "file too large")
	s.exits(0, "db", "check")
	s.exits(0, "resume", "map.yaml", "-t", "t")
	s.wantMapDone("t", "0 1 2 2 3")

	// An input that cannot be saved is not half saved.
	p := cramped("run", "chat.yaml", "-t", "long", "-m", "-")
	p.Stdin = strings.NewReader(strings.Repeat("y", 1<<20))
	s.contains(&s.finish(p, 1).stderr, "file too large")
	if status := s.show("long").Status; status != "" {
		t.Errorf("the thread is %s", status)
	}
	s.exits(0, "db", "check")
}

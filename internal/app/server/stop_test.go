//go:build unix

package server_test

import (
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func terminate(t *testing.T, s servertest.Process) {
	t.Helper()
	must(t, s.Process.Signal(syscall.SIGTERM))
	eventually(t, "the drain", func() bool { return s.Try("GET /ready", "").Status == http.StatusServiceUnavailable })
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	site, s := launch(t, "--drain", "10m")
	stream, err := s.Send(t.Context(), "POST /threads/t/runs/stream", turn("chat", "hang"))
	must(t, err)
	defer stream.Body.Close()
	site.AwaitRequests(1)
	s.Begin("t", "chat", "queued")

	terminate(t, s)
	s.Do("GET /ok", "")
	refused(t, s.Try("POST /runs", turn("echo", "late")), http.StatusServiceUnavailable, "stopping")
	site.Open()
	events, err := io.ReadAll(stream.Body)
	must(t, err)
	contains(t, string(events), "You said hang", "event: end")
	must(t, s.Wait())
	contains(t, command(t, site, "threads", "show", "t"), "You said queued")
}

func TestWhatTheDrainCutsShortGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	site, s := launch(t, "--drain", "0s")
	stream, err := s.Send(t.Context(), "POST /threads/t/runs/stream", turn("chat", "hang"))
	must(t, err)
	defer stream.Body.Close()
	site.AwaitRequests(1)
	must(t, s.Process.Signal(syscall.SIGTERM))
	if events, _ := io.ReadAll(stream.Body); strings.Contains(string(events), "event: e") {
		t.Errorf("the stream should break off, with no end or error:\n%s", events)
	}
	must(t, s.Wait())

	site.Open()
	rejoined := site.Launch(program).Do("GET "+stream.Header.Get("Location"), "")
	contains(t, rejoined.Body, "You said hang", "event: end")
}

func TestARestartFinishesWhatAKilledServerAccepted(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		s := site.Launch(program, "--max-runs", "1")
		accepted := []string{s.Begin("a", "twice", "hang")}
		site.AwaitRequests(2)
		accepted = append(accepted, s.Begin("a", "twice", "queued"), s.Begin("b", "chat", "never begun"))
		cancelled := s.Begin("b", "chat", "withdrawn")
		s.Do("POST "+cancelled+"/cancel", "")
		s.Kill()

		site.Open()
		s = site.Launch(program)
		for _, run := range accepted {
			equal(t, run, ending(s, run), "success")
		}
		equal(t, "the cancelled run", ending(s, cancelled), "interrupted")
		equal(t, "thread a", s.Said("a"), `["hang","You said hang","queued","You said queued"]`)
		equal(t, "thread b", s.Said("b"), `["never begun","You said never begun"]`)
		equal(t, "calls that had finished", site.Asked("prepare hang"), 1)
		equal(t, "calls that were under way", site.Asked("hang"), 2)
	})
}

func TestADrainingServerHearsOfACancellation(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, site *servertest.Site) {
		draining, other := site.Launch(program, "--drain", "10m"), site.Launch(program)
		run := draining.Begin("t", "chat", "hang")
		site.AwaitRequests(1)
		terminate(t, draining)
		other.Do("POST "+run+"/cancel", "")
		equal(t, "the run", ending(other, run), "interrupted")
		must(t, draining.Wait())
	})
}

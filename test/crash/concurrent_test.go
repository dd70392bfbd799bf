//go:build unix

package crash

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestFiftyProcessesLoseNoTurn(t *testing.T) { onEachStore(t, testConcurrentProcesses) }

func testConcurrentProcesses(t *testing.T, deploy deploymentMaker) {
	const writers, onOneThread = 50, 20
	s, shared := deploy(t, echo), newThread()
	s.exits(0, "run", "chat.yaml", "-t", shared, "-m", "first")
	sent := map[string][]string{shared: {"first"}}

	var running sync.WaitGroup
	for writer := range writers {
		thread := shared
		if writer >= onOneThread {
			thread = newThread()
		}
		var messages []string
		for turn := range size(1, 20) {
			messages = append(messages, fmt.Sprintf("turn %d of writer %d", turn, writer))
		}
		sent[thread] = append(sent[thread], messages...)
		running.Go(func() {
			for _, message := range messages {
				s.exits(0, "run", "chat.yaml", "-t", thread, "-m", message)
			}
		})
	}
	rounds := s.maintainUntil(running.Wait)

	turns := 0
	for thread, messages := range sent {
		s.wantTurns(thread, messages)
		turns += len(messages)
	}
	s.exits(0, "db", "check")
	t.Logf("%d turns, with %d rounds of upkeep among them", turns, rounds)
}

// maintainUntil compacts, backs up and checks the database until wait returns.
func (s *deployment) maintainUntil(wait func()) (rounds int) {
	var over atomic.Bool
	go func() { wait(); over.Store(true) }()
	for ; rounds == 0 || !over.Load(); rounds++ {
		checked := s.db
		if s.isFile {
			checked = filepath.Join(s.TempDir(), "backup.db")
			s.exits(0, "db", "compact")
			s.exits(0, "db", "backup", checked)
		}
		s.exits(0, "db", "check", "--db", checked)
	}
	return rounds
}

// wantTurns wants each message in the thread once, in any order, right before its reply.
func (s *deployment) wantTurns(thread string, messages []string) {
	var got []string
	for turn := range slices.Chunk(said(s.show(thread)), 2) {
		if got = append(got, turn[0]); len(turn) < 2 || turn[1] != "re "+turn[0] {
			s.Errorf("a turn reads %q", turn)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(messages)), slices.Sorted(slices.Values(got))); diff != "" {
		s.Errorf("-sent +stored:\n%s", diff)
	}
}

func TestTwentyProcessesWaitForTheModelAtOnce(t *testing.T) { onEachStore(t, testOverlap) }

func testOverlap(t *testing.T, deploy deploymentMaker) {
	const processes = 20
	var arrived atomic.Int32
	all := make(chan struct{})
	s := deploy(t, func(r modeltest.Request) modeltest.Response {
		if arrived.Add(1) == processes {
			close(all)
		}
		await(t, all)
		return echo(r)
	})
	var running sync.WaitGroup
	for range processes {
		running.Go(func() { s.exits(0, "run", "chat.yaml", "-m", "hello") })
	}
	running.Wait()
	if n := arrived.Load(); n != processes {
		t.Errorf("%d calls", n)
	}
}

func await(t *testing.T, signal chan struct{}) {
	select {
	case <-signal:
	case <-t.Context().Done():
	}
}

func TestASecondRunOnAThreadSaysThatItWaits(t *testing.T) { onEachStore(t, testTurns) }

func testTurns(t *testing.T, deploy deploymentMaker) {
	called, release := make(chan struct{}), make(chan struct{})
	s, thread := deploy(t, func(r modeltest.Request) modeltest.Response {
		if r.Last().Content == "first" {
			close(called)
			await(t, release)
		}
		return echo(r)
	}), newThread()
	first := s.command("run", "chat.yaml", "-t", thread, "-m", "first")
	s.must(first.Start())
	<-called
	if status := s.show(thread).Status; status != "running" {
		t.Errorf("the thread is %s", status)
	}

	second := s.command("run", "chat.yaml", "-t", thread, "-m", "second")
	second.Stderr = nil
	stderr, err := second.StderrPipe()
	s.must(err)
	s.must(second.Start())
	if notice, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(notice, "waiting for another run on thread "+thread) {
		t.Errorf("the notice is %q", notice)
	}
	close(release)
	s.finish(first, 0)
	s.finish(second, 0)
	s.wantTurns(thread, []string{"first", "second"})
}

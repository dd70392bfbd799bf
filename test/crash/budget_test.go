//go:build unix

package crash

import (
	"sync/atomic"
	"testing"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

func TestCallsLostInACrashCountAgainstTheBudget(t *testing.T) {
	onEachStore(t, func(t *testing.T, deploy deploymentMaker) {
		var calls atomic.Int32
		arrived, killed := make(chan struct{}), make(chan struct{})
		s := deploy(t, func(r modeltest.Request) modeltest.Response {
			if calls.Add(1) == 2 {
				close(arrived)
				<-killed
			}
			return echo(r)
		})
		thread := newThread()
		p := s.command("run", "map.yaml", "--thread", thread, "--budget", "calls=4")
		s.must(p.Start())
		<-arrived
		s.must(p.Process.Kill())
		s.finish(p, -1)
		close(killed)
		s.waitForDisconnect()

		s.contains(&s.exits(1, "resume", "map.yaml", "--thread", thread).stderr, "budget of calls=4")
		if n := calls.Load(); n != 4 {
			t.Errorf("%d calls were made under a budget of 4", n)
		}
		s.exits(0, "resume", "map.yaml", "--thread", thread, "--budget", "calls=5")
		if usage := s.show(thread).Usage; calls.Load() != 5 || usage.Calls != 4 {
			t.Errorf("%d calls were made, and the thread has %+v", calls.Load(), usage)
		}
	})
}

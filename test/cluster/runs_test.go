package cluster

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

func TestTheCommandLineRunsAsksAndResumesThroughWorkers(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker(c.Flows)

	contains(t, c.run(0, "run", c.flow("chat"), "-t", "t", "-m", "你好"), "You said 你好")
	contains(t, c.run(3, "run", c.flow("ask"), "-t", "q", "-m", "book", "--set", "note=!"), "Which city?")
	contains(t, c.run(0, "resume", c.flow("ask"), "-t", "q", "--answer", "Leeds"), "Booked Leeds!")
	contains(t, c.run(1, "run", c.flow("chat"), "-t", "f", "-m", "fail"), "answer", "out of order")
	contains(t, c.run(2, "run", c.flow("ask"), "-t", "t", "-m", "hi"), "chat")

	var lines strings.Builder
	for i := range 12 {
		fmt.Fprintf(&lines, `{"thread": "b%d", "message": "line %d"}`+"\n", i%3, i)
	}
	c.Write("batch.jsonl", lines.String())
	results := c.run(0, "run", c.flow("echo"), "--batch", c.Flows+"/batch.jsonl", "--state")
	for i := range 12 {
		equal(t, "a reply", gjson.Get(results, fmt.Sprintf("..%d.reply", i)).String(), fmt.Sprint("echo line ", i))
		equal(t, "its thread's turns", gjson.Get(results, fmt.Sprintf("..%d.state.turns", i)).Int(), int64(i/3+1))
	}
}

func TestTokensReachTheClientWhileTheRunGoesOn(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.Write("early.yaml", `version: 1
state: {messages: messages, later: string}
nodes:
  answer: {type: llm}
  linger: {type: llm, prompt: hang, into: later}
edges: [{from: START, to: answer}, {from: answer, to: linger}]
`)
	c.worker(c.Flows)
	response, err := c.server().Send(t.Context(), "POST /threads/t/runs/stream", turn("early", "one two", `"stream_mode": "messages-tuple"`))
	must(t, err)
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	awaitLine(t, stream, `"content":"said "`)
	awaitLine(t, stream, `"content":"two"`)
	c.Open()
	awaitLine(t, stream, "event: end")
}

func TestACancelledRunStopsAtItsWorker(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker(c.Flows)
	one, other := c.server(), c.server()
	run := one.Begin("t", "chat", "hang")
	c.AwaitRequests(1)
	other.Do("POST "+run+"/cancel?wait=1", "")
	equal(t, "the run", ending(t, one, run), "interrupted")
	other.Do("POST /threads/t/runs/wait", turn("chat", "next"))
	equal(t, "the thread", one.Said("t"), `["hang","next","You said next"]`)
}

func TestARunThatWasCancelledBeforeAnyWorkerNeverBegins(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	server := c.server()
	run := server.Begin("t", "chat", "never")
	servertest.Eventually(t, "a notice in the log", func() bool { return strings.Contains(server.Log(), `"msg":"waiting for a worker`) })
	server.Do("POST "+run+"/cancel", "")
	equal(t, "the run", ending(t, server, run), "interrupted")
	c.worker(c.Flows)
	equal(t, "the next", ending(t, server, server.Begin("t", "chat", "next")), "success")
	equal(t, "the thread", server.Said("t"), `["next","You said next"]`)
}

func TestTheLastWorkerEndsItsRunsAsItStops(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	worker, server := c.worker(c.Flows), c.server()
	run := server.Begin("t", "chat", "hang")
	c.AwaitRequests(1)
	must(t, worker.Process.Signal(syscall.SIGTERM))
	c.Open()
	equal(t, "the run", ending(t, server, run), "success")
}

func TestAWorkerWithAnotherVersionLeavesTheRun(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	const greeter = "version: 1\nnodes: {say: {type: reply, text: %s}}\nedges: [{from: START, to: say}]\n"
	c.Write("greeter.yaml", fmt.Sprintf(greeter, "old words"))
	c.worker(c.flow("greeter"))
	c.Write("greeter.yaml", fmt.Sprintf(greeter, "new words"))

	run, output := c.start("run", c.flow("greeter"), "-m", "hi")
	awaitLine(t, output, "waiting for a worker that has this version of the flow greeter")
	c.worker(c.flow("greeter"))
	awaitLine(t, output, "new words")
	must(t, run.Wait())
}

func TestTheRunOfADeadWorkerGoesOnFromItsJournal(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	victim, server := c.worker(c.Flows), c.server()
	run := server.Begin("t", "twice", "hang")
	c.AwaitRequests(2)
	behind := server.Begin("t", "twice", "next")
	c.worker(c.Flows)
	kill(victim)
	c.AwaitRequests(3)
	c.Open()

	equal(t, "the run", ending(t, server, run), "success")
	equal(t, "the run behind it", ending(t, server, behind), "success")
	equal(t, "the thread", server.Said("t"), `["hang","You said hang","next","You said next"]`)
	equal(t, "the finished call", c.Asked("prepare hang"), 1)
	equal(t, "the call in flight", c.Asked("hang"), 2)
}

func TestTheRunOfADeadServerIsNotStartedAgain(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker(c.Flows)
	victim := c.server()
	run := victim.Begin("t", "twice", "hang")
	c.AwaitRequests(2)
	victim.Kill()
	server := c.server()
	c.Open()

	equal(t, "the run", ending(t, server, run), "success")
	equal(t, "the thread", server.Said("t"), `["hang","You said hang"]`)
	equal(t, "calls", len(c.Model.Requests()), 2)
}

func TestAnInterruptLeavesTheRunAtItsWorker(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker(c.Flows)
	run, output := c.start("run", c.flow("chat"), "-t", "t", "-m", "hang")
	c.AwaitRequests(1)
	must(t, run.Process.Signal(os.Interrupt))
	said, _ := io.ReadAll(output)
	_ = run.Wait()
	equal(t, "the exit code", run.ProcessState.ExitCode(), 130)
	contains(t, string(said), "goes on at its worker")

	c.Open()
	contains(t, c.run(0, "run", c.flow("chat"), "-t", "t", "-m", "next", "--json"), "You said hang", "You said next")
}

func TestOnlyTheWorkerNeedsAModel(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.worker(c.Flows)
	none := []string{"--model", "", "--base-url", ""}
	contains(t, c.run(0, append([]string{"run", c.flow("chat"), "-m", "hi"}, none...)...), "You said hi")
	contains(t, c.Launch(program, c.flags(none...)...).Do("POST /runs/wait", turn("chat", "hi")).Body, "You said hi")
	contains(t, c.run(2, append([]string{"worker", c.flow("chat")}, none...)...), "leaving out chat", "--model")
}

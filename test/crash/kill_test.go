//go:build unix

package crash

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/graphrun/graphrun/internal/app/report"
	"github.com/graphrun/graphrun/internal/testkit/modeltest"
)

// filesFlow gets a picture with each message.
const filesFlow = "files.yaml"

func TestKilledRunsEndAsUndisturbedOnesDo(t *testing.T) { onEachStore(t, testKills) }

func testKills(t *testing.T, deploy deploymentMaker) {
	flows := []string{"essay.yaml", "interview.yaml", "agents.yaml", filesFlow}
	want := map[string]outcome{}
	for _, flow := range flows {
		want[flow] = newTrial(deploy(t, digest), flow, nil).play()
	}
	if o := want[filesFlow]; len(o.Effects) == 0 || len(o.Files) <= len(o.Effects) || !strings.Contains(fmt.Sprint(o.Steps), "archive") {
		t.Fatalf("%s lacks a tool's file, an attached file or its handoff: %v, %v, %v", filesFlow, o.Effects, o.Files, o.Steps)
	}
	var trials, kills, calls, repeats int
	for ; (kills < size(30, 1000) || trials < len(flows)) && !t.Failed(); trials++ {
		flow := flows[trials%len(flows)]
		t.Run(fmt.Sprint("seed ", trials), func(t *testing.T) {
			trial := newTrial(deploy(t, digest), flow, rand.New(rand.NewPCG(uint64(trials), 0)))
			got := trial.play()
			if diff := cmp.Diff(want[flow], got); diff != "" {
				t.Errorf("-undisturbed +killed:\n%s", diff)
			}
			kills, calls, repeats = kills+trial.kills, calls+len(got.Calls), repeats+trial.checkRepeats()
			trial.exits(0, "db", "check")
			trial.wantNothingLeftOf(trial.thread)
		})
	}
	t.Logf("%d kills in %d threads; %d calls, and %d repeats of calls in flight", kills, trials, calls, repeats)
}

// A trial takes one thread through two runs, going on as a person would after each kill.
type trial struct {
	*deployment
	flow, thread string
	random       *rand.Rand // nil kills nothing
	kills        int
	scanner      *scanner

	// unfinishedTasks holds, for each process, the tasks that it had begun and not ended.
	unfinishedTasks []map[string]bool
}

type outcome struct {
	State   map[string]any
	Calls   map[string]bool
	Steps   []string
	Files   []string
	Effects map[string]int
}

// digest answers with a hash of the request, so that any change to a prompt or a file reaches the state.
func digest(r modeltest.Request) modeltest.Response {
	sum := sha256.Sum256(r.Raw)
	response := modeltest.Response{Text: fmt.Sprintf("%x %x", sum[:3], sum[3:6]), Delay: time.Duration(sum[6]) * 10 * time.Microsecond}
	// The files of tools follow their results, in a message of their own.
	hasResults := slices.ContainsFunc(r.Messages[max(len(r.Messages)-2, 0):], func(m modeltest.Message) bool { return m.Role == "tool" })
	for i, tool := range r.Tools { // an agent calls each in every round, but hands on only in its second
		if !strings.HasPrefix(tool.Name, "transfer") || hasResults {
			response.ToolCalls = append(response.ToolCalls, modeltest.ToolCall{ID: fmt.Sprintf("%x%d", sum[:4], i), Name: tool.Name, Args: fmt.Sprintf(`{"word": "%x"}`, sum[:2])})
		}
	}
	return response
}

func newTrial(s *deployment, flow string, random *rand.Rand) *trial {
	return &trial{deployment: s, flow: flow, thread: newThread(), random: random, scanner: startScanner(s.T)}
}

func (t *trial) play() outcome {
	const runs, mostProcesses = 2, 500
	for !t.Failed() && len(t.unfinishedTasks) < mostProcesses {
		switch now := t.show(t.thread); now.Status {
		case "", "done":
			turns, _ := now.State["turns"].(float64)
			if turns == runs {
				return t.outcome(now)
			}
			if message := fmt.Sprint("turn ", turns); t.flow == filesFlow {
				t.attempt("run", "-m", message, "--attach", t.savePicture(message))
			} else {
				t.attempt("run", "-m", message)
			}
		case "waiting":
			q := now.Questions[0]
			answer := strconv.Itoa(10 * len(q.Question))
			if strings.HasSuffix(q.Question, "(yes/no)") {
				answer = "yes"
			}
			t.attempt("resume", "--answer", q.ID+"="+answer)
		default:
			t.attempt("resume")
		}
	}
	t.Fatalf("the thread is not done after %d processes", len(t.unfinishedTasks))
	return outcome{}
}

// attempt starts a process, and mostly kills it a moment after some event. Its
// number goes to the model as its key.
func (t *trial) attempt(args ...string) {
	p := t.command(append(args, t.flow, "--thread", t.thread, "--events")...)
	p.Env, p.Stdout = append(p.Env, "SCANNER="+t.scanner.URL, "OPENAI_API_KEY=process-"+strconv.Itoa(len(t.unfinishedTasks))), nil
	stdout, err := p.StdoutPipe()
	t.must(err)
	t.must(p.Start())

	eventsUntilKill, delay := t.pickKillTime()
	open, acknowledged := map[string]bool{}, ""
	for lines := bufio.NewScanner(stdout); ; eventsUntilKill-- {
		if eventsUntilKill == 0 {
			defer time.AfterFunc(delay, func() { _ = p.Process.Kill() }).Stop() // it may have ended
		}
		if !lines.Scan() {
			break
		}
		var e event
		_ = json.Unmarshal(lines.Bytes(), &e) // a kill may cut the last line
		switch e.Event {
		case "node_start", "node_end":
			open[e.task()] = e.Event == "node_start"
		case "checkpoint":
			acknowledged = e.Checkpoint
		}
	}
	t.unfinishedTasks = append(t.unfinishedTasks, open)

	switch err := p.Wait(); p.ProcessState.ExitCode() {
	case 0, 3:
	case -1:
		t.waitForDisconnect()
		if t.kills++; acknowledged != "" {
			t.exits(0, "threads", "show", t.thread, "--at", acknowledged)
		}
	default:
		t.Fatalf("%q: %v\n%s", args, err, &p.stderr)
	}
}

// pickKillTime returns after how many events, and how much later, a process is killed.
func (t *trial) pickKillTime() (events int, delay time.Duration) {
	within := func(d time.Duration) time.Duration { return time.Duration(t.random.Int64N(int64(d))) }
	switch {
	case t.random == nil || t.random.IntN(10) == 0:
		return -1, 0
	case t.random.IntN(4) == 0: // while it starts, opens the database or saves its input
		return 0, within(25 * time.Millisecond)
	default:
		return 1 + t.random.IntN(20), within(3 * time.Millisecond)
	}
}

type event struct {
	Event, Node, Checkpoint string
	Index                   *int
}

func (e event) task() string {
	if e.Index == nil {
		return e.Node
	}
	return fmt.Sprintf("%s[%d]", e.Node, *e.Index)
}

func (t *trial) outcome(end report.Result) outcome {
	o := outcome{State: end.State, Calls: map[string]bool{}, Files: t.filesOf(end), Effects: t.scanner.effects()}
	o.State["messages"] = said(end) // without ids and times
	for _, r := range t.model.Requests() {
		o.Calls[string(r.Body)] = true
	}
	var history []report.Checkpoint
	t.must(json.Unmarshal(t.exits(0, "threads", "history", t.thread, "--all", "--json").stdout.Bytes(), &history))
	for _, c := range history {
		o.Steps = append(o.Steps, fmt.Sprint(c.Step, c.Nodes, c.Next))
	}
	return o
}

// checkRepeats counts the calls that were made again, and wants each to have been
// in flight at a kill. A task makes one call at a time, so that is the last call
// of a task that its process never ended.
func (t *trial) checkRepeats() (repeats int) {
	byProcess := make([][]modeltest.Request, len(t.unfinishedTasks))
	for _, r := range t.model.Requests() {
		n, err := strconv.Atoi(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer process-"))
		t.must(err)
		byProcess[n] = append(byProcess[n], r)
	}
	mayRepeat := map[string]bool{}
	for n, requests := range byProcess {
		last := map[string]string{}
		for _, r := range requests {
			call := string(r.Body)
			if allowed, seen := mayRepeat[call]; allowed {
				repeats++
			} else if seen {
				t.Errorf("process %d repeated a call whose answer was saved: %s", n, call)
			}
			task, _, _ := strings.Cut(r.Messages[0].Content, ":")
			mayRepeat[call], last[task] = false, call
		}
		for task, call := range last {
			mayRepeat[call] = t.unfinishedTasks[n][task]
		}
	}
	return repeats
}

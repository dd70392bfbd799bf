//go:build unix

package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

const conversations = 200

// A tally counts the model's calls, and notes which may have been in flight at a fault.
type tally struct {
	mu     sync.Mutex
	calls  map[string]int          // by prompt
	order  [conversations][]string // each conversation's distinct prompts
	faults [][conversations]int    // how many of those there were at each fault
}

func (c *tally) answer(request modeltest.Request) modeltest.Response {
	prompt := request.Last().Content
	var conversation int
	_, _ = fmt.Sscanf(strings.TrimPrefix(prompt, "prepare "), "c%d", &conversation)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls[prompt]++; c.calls[prompt] == 1 {
		c.order[conversation] = append(c.order[conversation], prompt)
	}
	return modeltest.Response{Text: "You said " + prompt, Delay: 500 * time.Millisecond}
}

func (c *tally) distinct() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls)
}

// during holds the model still while a fault strikes, so that no call slips in between.
func (c *tally) during(fault func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fault()
	var reached [conversations]int
	for i, prompts := range c.order {
		reached[i] = len(prompts)
	}
	c.faults = append(c.faults, reached)
}

// check allows one repeat for each fault at which a call was its conversation's
// latest, or was the next and so may have been on its way.
func (c *tally) check(t *testing.T) (repeats int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for conversation, prompts := range c.order {
		for i, prompt := range prompts {
			allowed := 1
			for _, reached := range c.faults {
				if reached[conversation] == i+1 || reached[conversation] == i {
					allowed++
				}
			}
			if repeats += c.calls[prompt] - 1; c.calls[prompt] > allowed {
				t.Errorf("%q was asked %d times, and at most %d are explained by faults", prompt, c.calls[prompt], allowed)
			}
		}
	}
	return repeats
}

// converse takes turns until told to stop, each at the next server, and returns its runs' paths.
func converse(t *testing.T, servers []servertest.Process, conversation int, stop <-chan struct{}) (runs []string) {
	for number := 0; ; number++ {
		server := servers[(conversation+number)%len(servers)]
		route := fmt.Sprintf("POST /threads/c%d/runs/wait", conversation)
		response, err := server.Send(t.Context(), route, turn("twice", fmt.Sprintf("c%d turn %d", conversation, number)))
		if err != nil {
			t.Errorf("%s: %v", route, err)
			return runs
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != http.StatusOK || strings.Contains(string(body), "__error__") {
			t.Errorf("%s: %d %s", route, response.StatusCode, body)
			return runs
		}
		runs = append(runs, response.Header.Get("Content-Location"))
		select {
		case <-stop:
			return runs
		default:
		}
	}
}

func TestEveryRunEndsOnceThroughKillsAFreezeAndADatabaseRestart(t *testing.T) {
	c := newCluster(t)
	database := newPostgres(t)
	c.DB = database.start("start", "postgres")
	count := &tally{calls: map[string]int{}}
	c.Model = modeltest.Start(t, count.answer)
	newWorker := func() *exec.Cmd { return c.worker(c.flow("twice")) }
	servers, workers := []servertest.Process{c.server(), c.server()}, []*exec.Cmd{newWorker(), newWorker(), newWorker()}

	var talking sync.WaitGroup
	var runs [conversations][]string
	stop := make(chan struct{})
	for i := range conversations {
		talking.Go(func() { runs[i] = converse(t, servers, i, stop) })
	}
	// Faults follow progress, not the clock, so that each strikes runs under way.
	progress := func() {
		goal := count.distinct() + conversations
		servertest.Eventually(t, "more calls", func() bool { return count.distinct() >= goal })
	}
	rounds := 1
	if os.Getenv("GRAPHRUN_TEST_FULL") != "" {
		rounds = 5
	}
	for round := range rounds {
		for _, victim := range []int{round % 3, (round + 1) % 3} {
			progress()
			count.during(func() { kill(workers[victim]) })
			workers[victim] = newWorker()
		}
		progress()
		frozen := workers[(round+2)%3].Process
		count.during(func() { must(t, frozen.Signal(syscall.SIGSTOP)) })
		time.Sleep(13 * time.Second) // past its leases and heartbeats, so that it wakes up stale
		must(t, frozen.Signal(syscall.SIGCONT))
		progress()
		count.during(func() { database.do("restart-postgres") })
	}
	progress()
	close(stop)
	talking.Wait()

	total := 0
	for i := range conversations {
		var got, want []string
		for number, run := range runs[i] {
			text := fmt.Sprintf("c%d turn %d", i, number)
			want = append(want, text, "You said "+text)
			equal(t, run, servers[0].Do("GET "+run, "").Get("status"), "success")
		}
		if must(t, json.Unmarshal([]byte(servers[1].Said(fmt.Sprint("c", i))), &got)); !slices.Equal(got, want) {
			t.Errorf("conversation %d is %q, want %q", i, got, want)
		}
		total += len(runs[i])
	}
	equal(t, "distinct calls", count.distinct(), 2*total)
	repeats := count.check(t)
	if repeats == 0 {
		t.Error("no fault struck a call in flight")
	}
	c.run(0, "db", "check")
	t.Logf("%d faults; %d runs made %d calls, and %d again", len(count.faults), total, 2*total, repeats)
}

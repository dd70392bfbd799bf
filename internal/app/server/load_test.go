package server_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/graphrun/graphrun/internal/testkit/modeltest"
	"github.com/graphrun/graphrun/internal/testkit/servertest"
)

const (
	loadTimeLimit = 10 * time.Minute
	maxMegabytes  = 500
	replyWords    = 40
)

// A crowd is many streaming conversations. The model answers no first turn
// until it has them all, so they are sure to be under way at once.
type crowd struct {
	size, turns int
	thinking    time.Duration // the model's mean time for each later turn

	arrived atomic.Int64
	all     chan struct{}
	inModel sync.Map // by message, how long the model kept it
}

// A crowdReport has the delays that were not the model's.
type crowdReport struct {
	first, later []time.Duration
	took         time.Duration
	megabytes    int
	cpu          time.Duration // the server's
}

// answerTo is made of the message, so that no piece fits another turn.
func answerTo(message string) string {
	words := make([]string, replyWords)
	for i := range words {
		words[i] = fmt.Sprint(message, ".", i)
	}
	return strings.Join(words, " ")
}

func transcript(thread string, turns int) (said []string) {
	for i := range turns {
		message := fmt.Sprint(thread, "-", i)
		said = append(said, message, answerTo(message))
	}
	return said
}

func (c *crowd) answer(ctx context.Context, r modeltest.Request) modeltest.Response {
	began, message := time.Now(), r.Last().Content
	if len(r.Messages) > 1 {
		time.Sleep(c.thinking/2 + rand.N(c.thinking+1))
	} else if c.arrived.Add(1) == int64(c.size) {
		close(c.all)
	}
	select {
	case <-c.all:
	case <-ctx.Done():
	}
	_, repeated := c.inModel.Swap(message, time.Since(began))
	thread, _, _ := strings.Cut(message, "-")
	want := transcript(thread, len(r.Messages)/2+1)
	if repeated || !slices.EqualFunc(r.Messages, want[:len(want)-1], func(m modeltest.Message, text string) bool { return m.Content == text }) {
		return modeltest.Response{Status: 400, Text: "asked twice, or with a wrong history: " + string(r.Body)}
	}
	return modeltest.Response{Text: answerTo(message)}
}

// speak streams one turn, and returns how much of its time was not the model's.
func (c *crowd) speak(ctx context.Context, s servertest.Process, thread, message string) (time.Duration, error) {
	began := time.Now()
	response, err := s.Send(ctx, "POST /threads/"+thread+"/runs/stream", turn("chat", message, `"stream_mode": ["messages-tuple", "values"]`))
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var event, data string
	var heard strings.Builder
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		switch field, text, _ := strings.Cut(lines.Text(), ": "); field {
		case "event":
			event = text
		case "data":
			if data = text; event == "messages" {
				heard.WriteString(gjson.Get(data, "0.content").String())
			}
		}
	}
	if event != "end" || heard.String() != answerTo(message) {
		return 0, fmt.Errorf("%s: status %d, heard %q, and last %s %s", message, response.StatusCode, heard.String(), event, data)
	}
	inModel, _ := c.inModel.Load(message)
	return time.Since(began) - inModel.(time.Duration), nil
}

func (c *crowd) run(tb testing.TB) (report crowdReport) {
	ctx, stop := context.WithTimeout(tb.Context(), loadTimeLimit)
	defer stop()
	site := servertest.NewSite(tb)
	c.all, site.Model = make(chan struct{}), modeltest.Start(tb, func(r modeltest.Request) modeltest.Response { return c.answer(ctx, r) })
	s := site.Launch(program)

	delays, began := make([][]time.Duration, c.size), time.Now()
	must(tb, together(ctx, c.size, func(ctx context.Context, n int) error {
		for i := range c.turns {
			delay, err := c.speak(ctx, s, fmt.Sprint("t", n), fmt.Sprint("t", n, "-", i))
			if err != nil {
				return err
			}
			delays[n] = append(delays[n], delay)
		}
		return nil
	}))
	report.took, report.megabytes = time.Since(began), peakMegabytes(s)
	if report.megabytes >= maxMegabytes {
		tb.Errorf("the server took %d MB", report.megabytes)
	}

	s.Kill() // so that only what was committed is found
	report.cpu, s = cpuTime(s), site.Launch(program)
	for n, own := range delays {
		report.first, report.later = append(report.first, own[0]), append(report.later, own[1:]...)
		thread := fmt.Sprint("t", n)
		if got := s.Said(thread); got != `["`+strings.Join(transcript(thread, c.turns), `","`)+`"]` {
			tb.Fatalf("thread %s holds %s", thread, got)
		}
	}
	return report
}

// together runs n workers at once, and stops them at the first error.
func together(ctx context.Context, n int, work func(ctx context.Context, worker int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var workers sync.WaitGroup
	for worker := range n {
		workers.Go(func() {
			if err := work(ctx, worker); err != nil {
				stop(err)
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// cpuTime is known once the process has ended.
func cpuTime(s servertest.Process) time.Duration {
	return s.ProcessState.UserTime() + s.ProcessState.SystemTime()
}

// peakMegabytes is the most that the process has had resident, or 0 if the system is not Linux.
func peakMegabytes(s servertest.Process) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	if errors.Is(err, os.ErrNotExist) {
		return 0
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6
}

func TestConversationsAtOnceAreNeitherLostNorCrossed(t *testing.T) {
	c := crowd{size: 50, turns: 3}
	if os.Getenv("GRAPHRUN_TEST_FULL") != "" {
		c.size = 1000
	}
	report := c.run(t)
	t.Logf("%d conversations in %d MB", c.size, report.megabytes)
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/report"
	"github.com/graphrun/graphrun/internal/textfile"
)

type batchFlags struct {
	batch       string
	concurrency int
	withState   bool
}

func (f *batchFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.batch, "batch", "", "run once for each JSON line {thread, user, message, input} of a `file`; - is standard input")
	cmd.Flags().IntVar(&f.concurrency, "concurrency", 8, "how many lines of a batch run at a time")
	cmd.Flags().BoolVar(&f.withState, "state", false, "include the state in a batch's results")
}

// A job is one line of a batch.
type job struct {
	line   int
	input  engine.Input
	result *engine.Result
	err    error
	done   chan struct{}
}

// A batch runs jobs in their order as far as it can, and a thread's strictly so.
type batch struct {
	run   func(*job)
	slots chan struct{}

	mu     sync.Mutex
	queued map[string][]*job // behind the running job of each thread
}

func (a *app) runBatch(ctx context.Context, runner runner, shared engine.Input, f *runFlags) error {
	if f.concurrency < 1 {
		return errors.New("--concurrency must be at least 1")
	}
	source, err := a.openSource(f.batch)
	if err != nil {
		return err
	}
	if err := a.checkStore(ctx); err != nil {
		return err
	}
	bar := a.newProgress("lines", a.countLines(f.batch))
	b := &batch{slots: make(chan struct{}, f.concurrency), queued: map[string][]*job{}, run: func(j *job) {
		if j.err = context.Cause(ctx); j.err == nil {
			j.result, j.err = runner.Start(ctx, j.input, f.options)
		}
	}}
	const lookahead = 1024 // lines past the oldest unfinished one
	jobs := make(chan *job, lookahead+f.concurrency)
	go func() {
		defer close(jobs)
		b.read(ctx, source, shared, jobs)
	}()
	return a.printBatch(ctx, jobs, bar, f)
}

// countLines sizes a progress bar. It returns -1 if there is none, or for a pipe.
func (a *app) countLines(path string) int {
	if info, err := os.Stat(path); !a.stderr.colour || path == "-" || err != nil || !info.Mode().IsRegular() {
		return -1
	}
	source, err := a.openSource(path)
	if err != nil {
		return -1
	}
	lines := 0
	for range textfile.Lines(source, maxInput) {
		lines++
	}
	return lines
}

func (b *batch) read(ctx context.Context, source io.Reader, shared engine.Input, jobs chan<- *job) {
	for line, err := range textfile.Lines(source, maxInput) {
		if ctx.Err() != nil {
			return
		}
		j := &job{line: line.Number, input: shared, err: err, done: make(chan struct{})}
		if err == nil {
			j.err = parseLine(line.Text, &j.input)
		}
		jobs <- j
		if j.err != nil {
			close(j.done)
		} else {
			b.start(j)
		}
	}
}

func parseLine(text string, input *engine.Input) error {
	parsed, err := value.ParseJSON(text)
	switch start := strings.TrimSpace(text); {
	case strings.HasPrefix(start, "["):
		return errors.New("expected one JSON object a line, not a list; jq -c '.[]' converts one")
	case err != nil && !strings.HasPrefix(start, "{"):
		return errors.New(`not valid JSON: expected one object a line, such as {"message": "Hello"}`)
	case err != nil:
		return fmt.Errorf("not valid JSON: %w", err)
	}
	checked, err := value.Type{Kind: value.Object, Fields: []value.Field{
		{Name: "thread"}, {Name: "user"}, // ids may be numbers
		{Name: "message", Type: value.Type{Kind: value.String, Nullable: true}},
		{Name: "input", Type: value.Type{Kind: value.Map, Elem: &value.Type{}, Nullable: true}},
	}}.Coerce(parsed)
	if err != nil {
		return fmt.Errorf(`%w (a line is such as {"message": "Hello", "input": {"FIELD": 1}})`, err)
	}
	line := checked.(map[string]any)
	input.Thread, input.User = value.Text(line["thread"]), cmp.Or(value.Text(line["user"]), input.User)
	if input.Message = value.Text(line["message"]); line["message"] != nil && strings.TrimSpace(input.Message) == "" {
		return errors.New("the message is empty")
	}
	writes := map[string]any{}
	own, _ := line["input"].(map[string]any)
	maps.Copy(writes, input.Writes)
	maps.Copy(writes, own)
	input.Writes = writes
	return nil
}

func (b *batch) start(j *job) {
	thread := j.input.Thread
	if thread != "" && b.queueBehind(thread, j) {
		return
	}
	b.slots <- struct{}{}
	go func() {
		for ; j != nil; j = b.nextOf(thread) {
			b.run(j)
			close(j.done)
		}
		<-b.slots
	}()
}

// queueBehind reports false if the thread is idle, and marks it busy.
func (b *batch) queueBehind(thread string, j *job) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue, busy := b.queued[thread]
	if busy {
		queue = append(queue, j)
	}
	b.queued[thread] = queue
	return busy
}

func (b *batch) nextOf(thread string) *job {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queued[thread]
	if len(queue) == 0 {
		delete(b.queued, thread)
		return nil
	}
	b.queued[thread] = queue[1:]
	return queue[0]
}

func (a *app) printBatch(ctx context.Context, jobs <-chan *job, bar *progress, f *runFlags) error {
	lines, failed, waiting := 0, 0, map[string]bool{}
	for j := nextJob(ctx, jobs); j != nil; j = nextJob(ctx, jobs) {
		<-j.done
		if j.err != nil {
			failure := &engine.Failure{Message: fmt.Sprintf("%s:%d: %v", sourceName(f.batch), j.line, j.err)}
			j.result = &engine.Result{Thread: j.input.Thread, User: j.input.User, Status: engine.Failed, Failure: failure}
		}
		line := report.OfResult(j.result)
		if !f.withState {
			line.State = nil
		}
		if a.stdout.terminal {
			bar.clear()
		}
		a.stdout.printJSONLine(line)
		switch exitCode(line.Status) {
		case exitFailed:
			failed++
		case exitWaiting:
			waiting[line.Thread] = true
		default:
			delete(waiting, line.Thread) // a later line may have answered
		}
		lines++
		bar.set(lines)
	}
	bar.clear()
	switch {
	case ctx.Err() != nil:
		return exitError{exitInterrupted, fmt.Errorf("interrupted after %s, with finished work saved", count(lines, "line"))}
	case failed > 0:
		return exitError{exitFailed, fmt.Errorf("%d of %s failed", failed, count(lines, "line"))}
	case len(waiting) > 0:
		a.notify(count(len(waiting), "thread") + " stopped for an answer or a pause")
		return exit(exitWaiting)
	case lines == 0:
		a.notify(sourceName(f.batch) + " has no lines, so nothing was run")
		return nil
	default:
		return nil
	}
}

// nextJob returns nil at the end. After an interruption it does not wait for
// more lines, which a pipe may never send.
func nextJob(ctx context.Context, jobs <-chan *job) *job {
	select {
	case j := <-jobs:
		return j
	case <-ctx.Done():
		if len(jobs) > 0 {
			return <-jobs
		}
		return nil
	}
}

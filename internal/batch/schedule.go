package batch

import (
	"context"
	"crypto/rand"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/report"
	"github.com/graphrun/graphrun/internal/textfile"
)

// A job is one line on its way.
type job struct {
	number int
	id     string
	input  engine.Input
	saved  *record // nil for a new line
	partOf string  // the Input of its record

	// Set before done is closed:
	result *report.Result // nil if the batch stopped first
	open   bool           // its run can still go on
	done   chan struct{}
}

// A thread is what the batch knows of one. Only its running job uses the first three.
type thread struct {
	latest *record // of the line that it took last
	held   bool    // its open run must end before another line starts
	erased bool    // with its user

	reached, busy bool
	queue         []*job // behind the running one
}

func (b *batch) thread(id string) *thread {
	if b.threads[id] == nil {
		b.threads[id] = &thread{}
	}
	return b.threads[id]
}

// schedule starts the lines in their order as far as it can, and a thread's strictly so.
func (b *batch) schedule(ctx context.Context) <-chan *job {
	const lookahead = 1024 // lines past the oldest unfinished one
	jobs, slots := make(chan *job, lookahead+b.Concurrency), make(chan struct{}, b.Concurrency)
	go func() {
		defer close(jobs)
		announced, input, counts := b.Copy != nil, rand.Text(), b.describeSaved() // before any line changes them
		for text, err := range textfile.Lines(b.Lines, MaxLine) {
			j := b.jobOf(text, err)
			if j.saved != nil && !announced {
				if err := b.checkSettings(j.saved); err != nil {
					b.stop(err)
					return
				}
				b.Notify(counts)
				announced, input = true, j.saved.Input
			}
			j.partOf = input
			select {
			case jobs <- j:
			case <-b.stopped.Done():
				return
			}
			if j.result != nil {
				close(j.done)
			} else if t := b.admit(j); t != nil {
				slots <- struct{}{}
				go func() {
					for ; j != nil; j = b.nextOf(t) {
						b.serve(ctx, j, t)
						close(j.done)
					}
					<-slots
				}()
			}
			if b.stopped.Err() != nil {
				return
			}
		}
	}()
	return jobs
}

func (b *batch) jobOf(text textfile.Line, err error) *job {
	var l line
	if err == nil {
		l, err = parseLine(text.Text)
	}
	j := &job{number: text.Number, input: l.over(b.Shared), done: make(chan struct{})}
	if err != nil {
		b.fail(j, err)
		return j
	}
	j.id = b.ranks.id(l)
	j.saved = b.saved[j.id]
	return j
}

// admit returns the job's thread, or nil if the job has to queue for it.
func (b *batch) admit(j *job) *thread {
	if j.input.Thread == "" {
		return &thread{latest: j.saved}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.thread(j.input.Thread)
	if t.busy {
		t.queue = append(t.queue, j)
		return nil
	}
	t.reached, t.busy = true, true
	return t
}

func (b *batch) nextOf(t *thread) (j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.busy = len(t.queue) > 0; !t.busy {
		t.queue = nil
		return nil
	}
	j, t.queue = t.queue[0], t.queue[1:]
	return j
}

// next returns nil at the end. Once the batch has stopped it does not wait for
// more lines, which a pipe may never send.
func (b *batch) next(jobs <-chan *job) *job {
	select {
	case j := <-jobs:
		return j
	case <-b.stopped.Done():
		if len(jobs) > 0 {
			return <-jobs
		}
		return nil
	}
}

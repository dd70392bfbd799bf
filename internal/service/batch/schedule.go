package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"runtime"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/search/memory"
)

// A job is one line, from when it is read until it is printed.
type job struct {
	number       int
	id, source   string
	input        engine.Input // without its files
	files        []lineFile
	saved        *record // nil for a new line
	record       *record // the saved one, or a new one
	recordCommit *commit // that adds a new one

	// Set before done is closed:
	result *engine.Result // nil if the batch stopped first
	open   bool           // its run can still go on
	done   chan struct{}
}

// A thread is the batch's state for one thread. Only its running job uses the first three fields.
type thread struct {
	latest  *record // of the last line that started on it
	blocked bool    // its open run must end before another line starts
	erased  bool    // with its user

	reached, busy bool   // a line of this input has named it; one is running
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
	read, jobs, slots := make(chan *job, lookahead), make(chan *job, lookahead+b.Concurrency), make(chan struct{}, b.Concurrency)
	go b.read(read, b.describeSaved())
	go func() {
		defer close(jobs)
		for j := b.next(read); j != nil; j = b.next(read) {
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
					growStack()
					b.runThread(ctx, j, t)
					<-slots
				}()
			}
		}
	}()
	return jobs
}

// growStack gives a new goroutine the stack that a run needs, while there is
// nothing on it to copy. Otherwise it would be doubled four times, deep in the run.
//
//go:noinline
func growStack() {
	var frame [20 << 10]byte
	runtime.KeepAlive(&frame)
}

// read keeps ahead of the runs, so that most lines need not wait for their records.
func (b *batch) read(to chan<- *job, counts string) {
	defer close(to)
	announced, input := !b.Source.piped, b.attempt
	for l := range b.Source.lines {
		j := b.jobOf(l)
		if j.saved != nil && !announced {
			if err := b.checkSettings(j.saved); err != nil {
				b.stop(err)
			} else {
				b.Notify(counts)
			}
			announced, input = true, j.saved.Input
		}
		if b.stopped.Err() != nil {
			return
		}
		if j.record = j.saved; j.record == nil && j.result == nil {
			b.newRecord(j, input)
		}
		select {
		case to <- j:
		case <-b.stopped.Done():
			return
		}
	}
}

func (b *batch) newRecord(j *job, input string) {
	r := &record{
		itemKey: fmt.Sprintf("%s%012x", b.attempt, j.number), Line: j.id, Settings: b.settings, Input: input, Number: j.number,
		Thread: j.input.Thread, Key: rand.Text(),
	}
	if j.record = r; r.Thread == "" { // else its user and its turn depend on the lines before it
		r.Thread = engine.NewThreadID()
		r.user = cmp.Or(j.input.User, memory.OwnUser(r.Thread))
		j.recordCommit = b.records.add(r)
	}
}

func (b *batch) jobOf(l line) *job {
	err := l.err
	if err == nil {
		err = b.identify(&l)
	}
	j := &job{number: l.number, source: l.source, files: l.files, input: l.input(b.Shared), done: make(chan struct{})}
	// A name that is too long to store would stop the whole batch, so it is checked before the run.
	if err = cmp.Or(err, j.input.Check()); err != nil {
		j.fail(err)
		return j
	}
	j.id = b.counts.id(l)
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

// runThread runs j, and then the jobs that have queued behind it.
func (b *batch) runThread(ctx context.Context, j *job, t *thread) {
	for ; j != nil; j = b.nextOf(t) {
		b.runJob(ctx, j, t)
		close(j.done)
	}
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

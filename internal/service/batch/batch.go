// Package batch runs a flow once for each JSON line, CSV row or file, and goes on where it
// stopped when the same command is given again.
//
// Before a line starts, a record gives it a thread and a request key. Starting
// it again under that key only finishes it, so the process may die at any moment.
package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/service/runner"
)

// Pending is the status of a line that has not started, because an earlier line
// of its thread has not ended.
const Pending engine.Status = "pending"

// A Config describes a batch.
type Config struct {
	Source      *Source
	Shared      engine.Input // what the flags give every line
	Options     engine.Options
	Concurrency int
	WithState   bool
	Restart     bool

	// Print gets each line's place and result, in order.
	Print func(source string, result *engine.Result) error
	// Save, if set, is called once every line is printed. The batch is not finished unless it succeeds.
	Save   func(Summary) error
	Notify func(text string)
}

// A Summary counts the lines that were printed.
type Summary struct {
	Lines, Failed, Pending int

	Waiting int   // threads, paused ones included
	Stopped error // why no more lines were started
}

type batch struct {
	Config
	store       store.Store
	threadStore engine.Threads
	graph       *engine.Graph
	runner      runner.Runner

	records  *records
	id       string
	attempt  string // the prefix of this process's item keys
	settings string
	saved    map[string]*record  // by line; those of earlier attempts
	inFile   map[string]bool     // the lines of a file, if there are saved ones
	contents map[lineFile]string // of the files that have been identified
	stop     context.CancelCauseFunc
	stopped  context.Context // ends when no more lines may start

	mu      sync.Mutex
	counts  lineCounts
	threads map[string]*thread
	noticed map[string]bool
}

// Run runs the lines that have not ended yet, and prints a result for every
// line. It returns an error if the batch is refused, or its records cannot be removed.
func Run(ctx context.Context, s store.Store, graph *engine.Graph, r runner.Runner, config Config) (Summary, error) {
	b := &batch{
		store: s, threadStore: engine.NewThreads(s), graph: graph, runner: r,
		Config: config, settings: digest(config.Shared.User, config.Shared.Vars, config.Shared.Set, config.Shared.Writes),
		id: digest(graph.Name, config.Source.path), attempt: fmt.Sprintf("%016x", time.Now().UnixNano()),
		counts: lineCounts{}, threads: map[string]*thread{}, noticed: map[string]bool{}, contents: map[lineFile]string{},
	}
	b.stopped, b.stop = context.WithCancelCause(ctx)
	defer b.stop(nil)
	b.records = &records{store: b.store, ns: store.Namespace{"", "batches", b.id}, failed: b.stop}
	b.Options.Restartable, b.Options.Observe = true, b.observe

	lock, err := b.lock(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer lock.Unlock()
	if err := b.load(ctx); err != nil {
		return Summary{}, err
	}
	summary, finished := b.print(ctx, b.schedule(ctx))
	if summary.Stopped == nil && b.Save != nil {
		summary.Stopped = b.Save(summary)
	}
	switch {
	case summary.Stopped != nil:
	case b.Source.piped:
		err = b.finishPipe(ctx, finished)
	case finished:
		err = b.records.dropAll()
	}
	return summary, err
}

// lock refuses to wait for another process that runs the batch: once that had
// finished, this one would run every line again.
func (b *batch) lock(ctx context.Context) (store.Writer, error) {
	errRunning := fmt.Errorf("the batch of %s on %s is running already, in another process", b.graph.Name, b.Source.Name)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	lock, err := b.store.Lock(ctx, "\xffbatch "+b.id, func() { cancel(errRunning) }) // no thread's id holds that byte
	if !errors.Is(context.Cause(ctx), errRunning) {
		return lock, err
	}
	if err == nil {
		lock.Unlock()
	}
	return nil, errRunning
}

func (b *batch) observe(e engine.Event) {
	switch {
	case e.Kind == engine.EventNotice:
		b.notifyOnce(e.Text)
	case e.Kind == engine.EventReturn && errors.Is(e.Err, model.ErrKeyRefused):
		b.stop(e.Err) // every other line would fail alike
	}
}

func (b *batch) notifyOnce(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.noticed[text] {
		b.noticed[text] = true
		b.Notify(text)
	}
}

// print waits for every line that has started, and prints those before the first that never did.
func (b *batch) print(ctx context.Context, jobs <-chan *job) (s Summary, finished bool) {
	open, printing, printed := map[string]bool{}, true, true
	for j := b.next(jobs); j != nil; j = b.next(jobs) {
		<-j.done
		if printing = printing && j.result != nil; !printing {
			continue
		}
		printed = b.Print(j.source, j.result) == nil && printed
		s.Lines++
		switch {
		case j.result.Status == engine.Failed:
			s.Failed++
		case j.result.Status == Pending:
			s.Pending++
		case j.open:
			open[j.result.Thread] = true
		default:
			delete(open, j.result.Thread) // a later line may have answered
		}
	}
	saved := b.records.flush()
	s.Waiting, s.Stopped = len(open), cmp.Or(context.Cause(b.stopped), saved)
	return s, printed && s.Lines > 0 && s == Summary{Lines: s.Lines} && ctx.Err() == nil
}

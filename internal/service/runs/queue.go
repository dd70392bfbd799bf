package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/service/catalog"
)

// The reasons for which a run is not accepted.
var (
	ErrBusy     = errors.New("busy with another run")
	ErrFull     = errors.New("too many runs are waiting; try again shortly")
	ErrStopping = errors.New("the server is stopping")
)

func busy(thread string) error { return fmt.Errorf("thread %q is %w", thread, ErrBusy) }

// Config is what a Queue needs.
type Config struct {
	Store    store.Store
	Flows    *catalog.Catalog
	MaxRuns  int // at once
	MaxQueue int // waiting for their thread, or for a turn among MaxRuns
	Trace    bool
	Log      *slog.Logger
	OnEnd    func(Outcome) // hears of every run that has ended here
}

// A Queue executes runs, those of a thread in the order of their ids.
type Queue struct {
	config  Config
	ledger  ledger
	threads engine.Threads
	server  string       // this one's id
	life    store.Writer // the lock that shows it to be alive
	slots   chan struct{}
	ctx     context.Context // of all runs
	stop    context.CancelCauseFunc
	work    sync.WaitGroup

	mu       sync.Mutex
	lanes    map[string][]*Run // by thread, in the order of their ids
	count    int
	stopping bool
}

// lifeLock names a server's lock, which no thread's id can equal.
func lifeLock(server string) string { return separator + "server " + server }

// Open returns a Queue, which must be closed.
func Open(ctx context.Context, config Config) (_ *Queue, err error) {
	q := &Queue{
		config: config, ledger: ledger{config.Store}, threads: engine.NewThreads(config.Store), server: uuid.NewString(),
		slots: make(chan struct{}, config.MaxRuns), lanes: map[string][]*Run{},
	}
	if q.life, err = config.Store.Lock(ctx, lifeLock(q.server), nil); err != nil {
		return nil, err
	}
	q.ctx, q.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	return q, nil
}

// Close refuses new runs, and lets the others finish until ctx ends. What is
// left then stays in the database for the next server.
func (q *Queue) Close(ctx context.Context) {
	q.mu.Lock()
	q.stopping = true
	q.mu.Unlock()
	defer context.AfterFunc(ctx, func() { q.stop(ErrStopping) })()
	q.work.Wait()
	q.stop(ErrStopping)
	q.life.Unlock()
}

// Stopping reports whether Close has been called.
func (q *Queue) Stopping() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stopping
}

// Load counts this server's runs.
func (q *Queue) Load() (running, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	running = min(len(q.slots), q.count)
	return running, q.count - running
}

// Submit accepts a run, which from then on survives the process. Its events
// are kept only if it is watched.
func (q *Queue) Submit(ctx context.Context, r Record, watched bool) (*Run, error) {
	if r.Strategy == Reject {
		if err := q.RequireIdle(ctx, r.Thread); err != nil {
			return nil, err
		}
	}
	run, err := q.admit(r, watched)
	if err != nil {
		return nil, err
	}
	// A write that the client's leaving cut short could have happened or not.
	if err := q.ledger.accept(context.WithoutCancel(ctx), &run.Record); err != nil {
		q.leave(run, Outcome{Record: run.Record})
		return nil, err
	}
	if r.Strategy == Interrupt {
		for _, other := range q.lane(r.Thread) {
			if other.ID < run.ID {
				other.cancel(engine.ErrCancelled)
			}
		}
	}
	go q.execute(run)
	return run, nil
}

// admit gives a new run its id and its place, if there is room.
func (q *Queue) admit(r Record, watched bool) (*Run, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane, lanes := q.lanes[r.Thread], len(q.lanes)
	if len(lane) == 0 {
		lanes++
	} else if r.Request.Queued = true; r.User == memory.OwnUser(r.Thread) {
		r.User = lane[0].User // who is about to own the thread
	}
	mustWait := len(lane) > 0 || lanes > q.config.MaxRuns
	switch {
	case q.stopping:
		return nil, ErrStopping
	case mustWait && q.count-min(lanes, q.config.MaxRuns) >= q.config.MaxQueue:
		return nil, ErrFull
	}
	r.ID, r.Server, r.Status = uuid.Must(uuid.NewV7()).String(), q.server, Pending
	r.CreatedAt = now()
	r.UpdatedAt = r.CreatedAt
	return q.enter(r, watched), nil
}

// enter puts a run in its lane. The caller holds q.mu.
func (q *Queue) enter(r Record, watched bool) *Run {
	run := &Run{Record: r, watched: watched, done: make(chan struct{})}
	run.ctx, run.cancel = context.WithCancelCause(q.ctx)
	at, _ := slices.BinarySearchFunc(q.lanes[r.Thread], r.ID, func(other *Run, id string) int { return cmp.Compare(other.ID, id) })
	q.lanes[r.Thread] = slices.Insert(q.lanes[r.Thread], at, run) // an adopted one may be the older
	q.count++
	q.work.Add(1)
	return run
}

// leave lets the thread's next run in, and tells those who wait how this one ended.
func (q *Queue) leave(run *Run, outcome Outcome) {
	q.mu.Lock()
	lane := q.lanes[run.Thread]
	at := slices.Index(lane, run)
	if lane = slices.Delete(lane, at, at+1); len(lane) == 0 {
		delete(q.lanes, run.Thread)
	} else {
		q.lanes[run.Thread] = lane
	}
	q.count--
	q.mu.Unlock()

	run.outcome = outcome
	run.cancel(nil)
	close(run.done)
	run.Feed.close()
	q.work.Done()
}

func (q *Queue) lane(thread string) []*Run {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.lanes[thread])
}

// before returns the run that is just ahead of this one in its lane, or nil.
func (q *Queue) before(run *Run) *Run {
	q.mu.Lock()
	defer q.mu.Unlock()
	lane := q.lanes[run.Thread]
	if at := slices.Index(lane, run); at > 0 {
		return lane[at-1]
	}
	return nil
}

// Has reports whether this server has a run of the thread.
func (q *Queue) Has(thread string) bool { return len(q.lane(thread)) > 0 }

// Live returns a run that this server has, or nil.
func (q *Queue) Live(thread, id string) *Run {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, run := range q.lanes[thread] {
		if run.ID == id {
			return run
		}
	}
	return nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

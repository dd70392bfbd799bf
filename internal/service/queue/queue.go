package queue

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

// Config is what a Queue needs to execute runs.
type Config struct {
	Flows    *catalog.Catalog
	MaxRuns  int // at once
	MaxQueue int // waiting for their thread, or for a turn among MaxRuns
	UserLimits
	Trace bool
	Log   *slog.Logger
	OnEnd func(Outcome) // is called for every run that has ended here

	// RemoveThread deletes the temporary thread of a run that has ended.
	RemoveThread func(ctx context.Context, thread, owner string) error
}

// A Queue reads the runs in a database. Once started it also executes them,
// those of one thread in the order of their ids.
type Queue struct {
	config   Config
	store    store.Store
	records  recordStore
	threads  engine.Threads
	server   string       // this one's id
	liveness store.Writer // the lock that shows it to be alive
	slots    chan struct{}
	ctx      context.Context // of all runs
	stop     context.CancelCauseFunc
	work     sync.WaitGroup

	mu       sync.Mutex
	byThread map[string][]*Run // each in the order of their ids
	count    int
	users    userCounts
	stopping bool
}

// livenessLock names a server's lock, which no thread's id can equal, since that is UTF-8.
func livenessLock(server string) string { return separator + "server " + server }

// New returns a Queue that is not started.
func New(s store.Store) *Queue {
	return &Queue{store: s, records: recordStore{s}, threads: engine.NewThreads(s), ctx: context.Background()}
}

// Start lets the queue accept and adopt runs. It must then be closed.
func (q *Queue) Start(ctx context.Context, config Config) (err error) {
	q.config, q.server, q.slots, q.byThread = config, uuid.NewString(), make(chan struct{}, config.MaxRuns), map[string][]*Run{}
	if q.liveness, err = q.store.Lock(ctx, livenessLock(q.server), nil); err == nil {
		q.ctx, q.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	}
	return err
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
	q.liveness.Unlock()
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
	ctx = context.WithoutCancel(ctx)
	err = q.threads.Stage(ctx, run.Thread, run.User, run.Request.Uploads)
	if run.Request.Uploads = (engine.Uploads{}); err == nil {
		err = q.records.accept(ctx, &run.Record)
	}
	if err != nil {
		q.finish(run, Outcome{Record: run.Record})
		return nil, err
	}
	if r.Strategy == Interrupt {
		for _, other := range q.runsOf(r.Thread) {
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
	runs, threads := q.byThread[r.Thread], len(q.byThread)
	if len(runs) == 0 {
		threads++
	} else if r.Request.Queued = true; r.User == memory.OwnUser(r.Thread) {
		r.User = runs[0].User // who is about to own the thread
	}
	mustWait := len(runs) > 0 || threads > q.config.MaxRuns
	switch {
	case q.stopping:
		return nil, ErrStopping
	case mustWait && q.count-min(threads, q.config.MaxRuns) >= q.config.MaxQueue:
		return nil, ErrFull
	case !r.EndUser:
	case len(runs) > 0 && runs[0].User != r.User: // both found the id free
		return nil, engine.Thread{ID: r.Thread, User: runs[0].User}.CheckOwner("", r.User)
	default:
		if err := q.users.admit(r.User, q.config.UserLimits, time.Now()); err != nil {
			return nil, err
		}
	}
	r.ID, r.Server, r.Status = uuid.Must(uuid.NewV7()).String(), q.server, Pending
	r.CreatedAt = timeOf(r.ID)
	r.UpdatedAt = r.CreatedAt
	return q.add(r, watched), nil
}

// add puts a run among those of its thread. The caller holds q.mu.
func (q *Queue) add(r Record, watched bool) *Run {
	run := &Run{Record: r, Feed: &Feed{}, watched: watched, done: make(chan struct{})}
	run.ctx, run.cancel = context.WithCancelCause(q.ctx)
	at, _ := slices.BinarySearchFunc(q.byThread[r.Thread], r.ID, func(other *Run, id string) int { return cmp.Compare(other.ID, id) })
	q.byThread[r.Thread] = slices.Insert(slices.Clip(q.byThread[r.Thread]), at, run) // an adopted one may be the older
	q.count++
	q.users.add(&r, 1)
	q.work.Add(1)
	return run
}

// finish lets the thread's next run in, and tells those who wait how this one ended.
func (q *Queue) finish(run *Run, outcome Outcome) {
	q.mu.Lock()
	if runs := q.byThread[run.Thread]; len(runs) == 1 {
		delete(q.byThread, run.Thread)
	} else {
		q.byThread[run.Thread] = slices.DeleteFunc(slices.Clone(runs), func(other *Run) bool { return other == run })
	}
	q.count--
	q.users.add(&run.Record, -1)
	q.mu.Unlock()

	run.outcome = outcome
	run.cancel(nil)
	close(run.done)
	run.Feed.close()
	q.work.Done()
}

// runsOf returns a thread's runs on this server. The slice is replaced, never changed.
func (q *Queue) runsOf(thread string) []*Run {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.byThread[thread]
}

// OwnerOf returns the user of a thread's first run on this server, if it has any.
func (q *Queue) OwnerOf(thread string) (user string, has bool) {
	if runs := q.runsOf(thread); len(runs) > 0 {
		return runs[0].User, true
	}
	return "", false
}

// Live returns a run that this server has, or nil.
func (q *Queue) Live(thread, id string) *Run {
	for _, run := range q.runsOf(thread) {
		if run.ID == id {
			return run
		}
	}
	return nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Package kept keeps the answers of models in the database's cache, so that an
// evaluation pays only for the requests that have changed.
package kept

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/connect/model"
	"github.com/graphrun/graphrun/internal/storage/keylock"
)

// lifetime bounds how stale an answer gets, since a provider may change the model behind a name.
const lifetime = 30 * 24 * time.Hour

// Answers serve all the runs of one command.
type Answers struct {
	cache  store.Cache
	fresh  bool
	budget engine.SharedBudget

	asking  keylock.Set[string]
	reused  atomic.Int64
	failure atomic.Pointer[error]
}

// New returns the answers in a cache. If they are to be fresh, it is only written.
func New(cache store.Cache, budget engine.Budget, fresh bool) *Answers {
	return &Answers{cache: cache, fresh: fresh, budget: engine.SharedBudget{Budget: budget, Name: "the evaluation"}}
}

// Budget returns what bounds the requests that are really made, and counts them.
func (a *Answers) Budget() *engine.SharedBudget { return &a.budget }

// Reused counts the answers that were not asked for again.
func (a *Answers) Reused() int { return int(a.reused.Load()) }

// Err returns the first failure of the database.
func (a *Answers) Err() error {
	if err := a.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (a *Answers) check(err error) error {
	if err != nil {
		err = fmt.Errorf("keeping the models' answers: %w", err)
		a.failure.CompareAndSwap(nil, &err)
	}
	return err
}

// get takes an entry that it cannot read as absent, since the answer can be asked for again.
func (a *Answers) get(ctx context.Context, key string) (answer model.Answer, found bool, err error) {
	entry, err := a.cache.Cached(ctx, key)
	if errors.Is(err, store.ErrNotFound) || ctx.Err() != nil {
		return answer, false, context.Cause(ctx)
	}
	found = err == nil && entry.ExpiresAt.After(time.Now()) && json.Unmarshal(entry.Body, &answer) == nil
	return answer, found, a.check(err)
}

// put writes even if ctx has ended, since the answer is paid for.
func (a *Answers) put(ctx context.Context, key string, answer model.Answer, expires time.Time) error {
	body, err := json.Marshal(answer)
	if err == nil {
		err = a.cache.PutCached(context.WithoutCancel(ctx), store.Entry{Key: key, Body: body, ExpiresAt: expires})
	}
	return a.check(err)
}

// A Tally is the model.Keeper of one conversation, and adds up what that takes.
type Tally struct {
	*Answers

	mu      sync.Mutex
	usage   engine.Usage
	time    time.Duration
	failed  bool
	repeats map[string]int
	recent  []string // the keys since Begin
}

// NewTally returns a context in which models answer through a new Tally.
func (a *Answers) NewTally(ctx context.Context) (context.Context, *Tally) {
	t := &Tally{Answers: a, repeats: map[string]int{}}
	return model.WithKeeper(ctx, t), t
}

// Answer gives a request that the conversation repeats, as a retry does, another answer each time.
func (t *Tally) Answer(ctx context.Context, request string, ask func() (model.Answer, error)) (model.Answer, error) {
	t.mu.Lock()
	t.repeats[request]++
	key := fmt.Sprintf("answer %s %d", request, t.repeats[request])
	t.mu.Unlock()

	answer, err := t.obtain(ctx, key, ask)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent = append(t.recent, key); err != nil {
		t.repeats[request]--
		t.recent, t.failed = nil, true
	}
	return answer, err
}

func (a *Answers) obtain(ctx context.Context, key string, ask func() (model.Answer, error)) (model.Answer, error) {
	if !a.fresh {
		// Cases that ask the same at once must get one answer, or the next evaluation would differ from this one.
		if err := a.asking.Lock(ctx, key, nil); err != nil {
			return model.Answer{}, err
		}
		defer a.asking.Unlock(key)
		if answer, found, err := a.get(ctx, key); err != nil {
			return answer, err
		} else if found {
			a.reused.Add(1)
			return answer, nil
		}
	}
	answer, err := ask()
	if err == nil {
		err = a.put(ctx, key, answer, time.Now().Add(lifetime))
	}
	return answer, err
}

// Count adds what an answer took.
func (t *Tally) Count(usage engine.Usage, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usage.Add(usage)
	t.time += took
}

// Total returns what the answers took when they were given, and whether a request failed.
func (t *Tally) Total() (_ engine.Usage, _ time.Duration, failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.usage, t.time, t.failed
}

// Begin marks the start of a piece of work, for Reject.
func (t *Tally) Begin() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent = nil
}

// Reject drops the answers since Begin, which could not be used. Kept, they would fail every later evaluation too.
func (t *Tally) Reject(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range t.recent {
		_ = t.put(ctx, key, model.Answer{}, time.Now()) // Err reports it
	}
	t.recent = nil
}

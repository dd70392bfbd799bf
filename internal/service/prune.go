package service

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// Pruned counts what PruneAll did.
type Pruned struct {
	Threads     int `json:"threads"`
	Checkpoints int `json:"checkpoints"`
	Spared      int `json:"-"` // idle threads that are waiting or paused
}

// pruneAtOnce is how many threads are pruned together, so that they share commits.
const pruneAtOnce = 64

// PruneAll removes the threads that have been idle since a time or, if keep is
// above 0, all but that many of their checkpoints. It goes on past a damaged
// thread, and then reports it.
func (t Threads) PruneAll(ctx context.Context, idleSince time.Time, keep int) (pruned Pruned, damage error) {
	var due []engine.Thread
	for thread, err := range t.List(ctx, engine.Filter{}) {
		switch {
		case ctx.Err() != nil:
			return pruned, ctx.Err()
		case err != nil:
			damage = err
		case thread.UpdatedAt.After(idleSince):
		case keep == 0 && (thread.Status == engine.Waiting || thread.Status == engine.Paused):
			pruned.Spared++
		default:
			if due = append(due, thread); len(due) == pruneAtOnce {
				began := time.Now()
				damage, due = cmp.Or(t.pruneEach(ctx, due, keep, &pruned), damage), due[:0]
				_ = pace.Rest(ctx, began) // the loop sees if ctx has ended
			}
		}
	}
	damage = cmp.Or(t.pruneEach(ctx, due, keep, &pruned), damage)
	if err := cmp.Or(damage, t.PruneFiles(ctx)); err != nil {
		return pruned, err
	}
	return pruned, t.service.store.Tidy(ctx)
}

func (t Threads) pruneEach(ctx context.Context, threads []engine.Thread, keep int, pruned *Pruned) (damage error) {
	var group sync.WaitGroup
	var mu sync.Mutex
	for _, thread := range threads {
		group.Go(func() {
			var one Pruned
			var err error
			if keep > 0 {
				one.Checkpoints, err = t.Prune(ctx, thread.ID, keep)
			} else {
				err = t.deleteIfIdle(ctx, thread, &one)
			}
			mu.Lock()
			defer mu.Unlock()
			pruned.Threads, pruned.Checkpoints = pruned.Threads+one.Threads, pruned.Checkpoints+one.Checkpoints
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				damage = err
			}
		})
	}
	group.Wait()
	return damage
}

// deleteIfIdle looks again, as a long prune gives a thread time to come back into use.
func (t Threads) deleteIfIdle(ctx context.Context, listed engine.Thread, pruned *Pruned) error {
	busy, err := t.service.queue.Busy(ctx, listed.ID)
	if err != nil || len(busy) > 0 {
		return err
	}
	now, err := t.Get(ctx, listed.ID)
	if err != nil || now.Status == engine.Running || !now.UpdatedAt.Equal(listed.UpdatedAt) {
		return err
	}
	if err = t.remove(ctx, now.ID, now.User); err == nil {
		pruned.Threads++
	}
	return err
}

package postgres

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/graphrun/graphrun/engine/store"
)

// leaseTerm is how long a writer that hangs or is unreachable keeps a thread.
// One that dies loses it at once, because its connections close.
const leaseTerm = 10 * time.Second

// A lease is the lock of one thread.
type lease struct {
	db     *DB
	thread string
	token  int64

	mu       sync.Mutex // keeps a renewal from outliving Unlock
	renewal  *time.Timer
	released bool
}

// Lock implements store.Threads. Writers in one process take turns in order;
// those of different processes try again until they succeed.
func (db *DB) Lock(ctx context.Context, id string, waiting func()) (store.Writer, error) {
	// A format 1 schema is migrated by the commit, so that a refused command leaves it as it is.
	exists, err := db.exists(ctx)
	if err == nil && !exists {
		err = db.migrate(ctx)
	}
	if err != nil {
		return nil, err
	}
	if waiting == nil {
		waiting = func() {}
	}
	waiting = sync.OnceFunc(waiting)
	if err := db.threadLocks.Lock(ctx, id, waiting); err != nil {
		return nil, err
	}
	l := &lease{db: db, thread: id, token: rand.Int64()}
	if err := l.await(ctx, waiting); err != nil {
		db.threadLocks.Unlock(id)
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewal = time.AfterFunc(db.term/4, l.renew)
	return l, nil
}

// await polls, with no deadline, until the lease is free.
func (l *lease) await(ctx context.Context, waiting func()) error {
	if len(l.thread) > store.MaxKey {
		return nil // no such thread can exist, as Commit will say
	}
	_, err := backoff.Retry(ctx, func() (taken bool, err error) {
		err = l.db.retry(ctx, func() (err error) {
			taken, err = l.take(ctx, l.db.pool)
			return err
		})
		if taken || err != nil {
			return taken, backoff.Permanent(err)
		}
		waiting()
		return false, store.ErrConflict
	}, doubling(2*time.Millisecond, 100*time.Millisecond), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (l *lease) take(ctx context.Context, q querier) (taken bool, err error) {
	err = q.QueryRow(ctx, "select take_lease($1, $2, $3, $4)", []byte(l.thread), l.token, l.db.holder, l.db.term).Scan(&taken)
	return taken, err
}

// renew ignores a failure: if the lease is lost, the next commit finds out.
func (l *lease) renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released || l.db.lifetime.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), l.db.term/4)
	defer cancel()
	if taken, err := l.take(ctx, l.db.pool); taken || err != nil {
		l.renewal.Reset(l.db.term / 4)
	}
}

func (l *lease) isReleased() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.released
}

// Unlock ignores a failure: the lease then runs out by itself.
func (l *lease) Unlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released {
		return
	}
	l.released = true
	l.renewal.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), l.db.term/4)
	defer cancel()
	_, _ = l.db.pool.Exec(ctx, "delete from leases where thread = $1 and token = $2", []byte(l.thread), l.token)
	l.db.threadLocks.Unlock(l.thread)
}

// Locked implements store.Threads.
func (db *DB) Locked(ctx context.Context, id string) (bool, error) {
	if db.threadLocks.Locked(id) {
		return true, nil
	}
	live, err := query(ctx, db, into(), "select from leases where thread = $1 and is_live(leases)", []byte(id))
	return len(live) > 0, err
}

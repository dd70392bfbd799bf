package postgres

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/graphrun/graphrun/engine/store"
)

// leaseTerm is how long a frozen or cut-off writer keeps a thread. One that
// dies loses it at once, along with its connections.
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
	if err := db.ensure(ctx); err != nil {
		return nil, err
	}
	if waiting == nil {
		waiting = func() {}
	}
	waiting = sync.OnceFunc(waiting)
	if err := db.turns.Lock(ctx, id, waiting); err != nil {
		return nil, err
	}
	l := &lease{db: db, thread: id, token: rand.Int64()}
	if err := l.await(ctx, waiting); err != nil {
		db.turns.Unlock(id)
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewal = time.AfterFunc(db.term/4, l.renew)
	return l, nil
}

func (l *lease) await(ctx context.Context, waiting func()) error {
	if len(l.thread) > store.MaxKey {
		return nil // no such thread can exist, as Commit will say
	}
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		var taken bool
		err := l.db.retry(ctx, func() (err error) {
			taken, err = l.take(ctx, l.db.pool)
			return err
		})
		if taken || err != nil {
			return err
		}
		waiting()
		if err := l.db.sleep(ctx, pause/2+rand.N(pause)); err != nil {
			return err
		}
	}
}

func (l *lease) take(ctx context.Context, q querier) (taken bool, err error) {
	err = q.QueryRow(ctx, "select take_lease($1, $2, $3, $4)", []byte(l.thread), l.token, l.db.holder, l.db.term).Scan(&taken)
	return taken, err
}

// renew ignores a failure: if the lease is lost, the next commit finds out.
func (l *lease) renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.db.closed:
		return
	default:
	}
	if l.released {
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
	l.db.turns.Unlock(l.thread)
}

// Locked implements store.Threads.
func (db *DB) Locked(ctx context.Context, id string) (locked bool, err error) {
	if db.turns.Locked(id) {
		return true, nil
	}
	if exists, err := db.exists(ctx); !exists {
		return false, err
	}
	err = db.retry(ctx, func() error {
		return db.pool.QueryRow(ctx, "select exists (select from leases where thread = $1 and is_live(leases))", []byte(id)).Scan(&locked)
	})
	return locked, err
}

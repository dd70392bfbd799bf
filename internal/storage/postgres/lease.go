package postgres

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/labels"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// leaseTerm is how long a writer that hangs or is unreachable keeps a thread.
// One that dies loses it at once, because its connections close, unless it is
// behind a pooler. format2.sql repeats the term.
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
	// Behind a pooler that is too late, since format 1 has no leases without an advisory lock.
	exists, err := db.exists(ctx)
	if err == nil && (!exists || db.hasPooler.Load()) {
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
		if taken, err = l.take(ctx); taken || err != nil {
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

// holder identifies this process in leases. It is negative if no advisory lock shows the process to be alive.
func (db *DB) holder() int32 {
	if db.hasPooler.Load() {
		return ^db.id
	}
	return db.id
}

// unflushed lets a statement's transaction end without waiting for the disk. That suits a
// lease, since the log is written in order, and so the next commit of a thread saves it too.
const unflushed = "set_config('synchronous_commit', 'off', true)"

func (l *lease) take(ctx context.Context) (taken bool, err error) {
	err = l.db.run(ctx, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "select take_lease($1, $2, $3, $4) from "+unflushed, []byte(l.thread), l.token, l.db.holder(), l.db.term).Scan(&taken)
	})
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
	if taken, err := l.take(ctx); err != nil {
		l.renewal.Reset(l.db.term / 20)
	} else if taken {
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
	_ = l.db.run(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "delete from leases using "+unflushed+" where thread = $1 and token = $2", []byte(l.thread), l.token)
		return err
	})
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

// Commit implements store.Writer.
func (l *lease) Commit(ctx context.Context, c store.Commit) error {
	h := &c.Thread
	err := cmp.Or(ctx.Err(), rules.CheckThread(l.thread, h.ID, h.User, h.Revision, c.Restore), rules.CheckKeys(c.Put, func(r *store.Record) string { return r.Key }))
	if err != nil {
		return err
	}
	expected, next := rules.Revisions(h.Revision, c.Restore)
	if l.isReleased() {
		return store.ErrConflict
	}
	if err := l.db.migrate(ctx); err != nil {
		return err
	}
	args := []any{
		[]byte(h.ID), l.token, l.db.holder(), l.db.term, expected, next,
		[]byte(h.Flow), []byte(h.User), []byte(h.Status), []byte(h.Head), h.CreatedAt, h.UpdatedAt, notNull(h.Body),
	}
	args = append(append(args, dropColumns(c.Drop)...), putColumns(c.Put)...)
	args = append(args, byteStrings(labels.Of(h.Body)))

	tries := 0
	return l.db.run(ctx, func(conn *pgx.Conn) error {
		var committed bool
		err := conn.QueryRow(ctx,
			"select commit_thread($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20)", args...).Scan(&committed)
		if tries++; err == nil && !committed && tries > 1 {
			// An earlier try may have committed, and lost the connection before the reply.
			err = conn.QueryRow(ctx, "select exists (select from threads where id = $1 and revision = $2 and writer = $3)",
				[]byte(h.ID), next, l.token).Scan(&committed)
		}
		if err == nil && !committed {
			return store.ErrConflict
		}
		return err
	})
}

func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

func dropColumns(ranges []store.Range) []any {
	tables, from, to := make([]int16, len(ranges)), make([][]byte, len(ranges)), make([][]byte, len(ranges))
	for i, r := range ranges {
		tables[i] = int16(r.Table)
		from[i], to[i] = bounds(r)
	}
	return []any{tables, from, to}
}

// putColumns keeps the last of several records with one key, since a statement
// may write a row only once.
func putColumns(records []store.Record) []any {
	type place struct {
		table store.Table
		key   string
	}
	row := make(map[place]int, len(records))
	tables, keys, bodies := []int16{}, [][]byte{}, [][]byte{}
	for _, r := range records {
		if i, repeated := row[place{r.Table, r.Key}]; repeated {
			bodies[i] = notNull(r.Body)
			continue
		}
		row[place{r.Table, r.Key}] = len(keys)
		tables, keys, bodies = append(tables, int16(r.Table)), append(keys, []byte(r.Key)), append(bodies, notNull(r.Body))
	}
	return []any{tables, keys, bodies}
}

// Delete implements store.Writer.
func (l *lease) Delete(ctx context.Context) error {
	if l.isReleased() {
		return store.ErrConflict
	}
	return l.db.atomically(ctx, func(tx *pgx.Conn) error {
		var taken bool
		if err := tx.QueryRow(ctx, "select take_lease($1, $2, $3, $4)", []byte(l.thread), l.token, l.db.holder(), l.db.term).Scan(&taken); err != nil {
			return err
		} else if !taken {
			return store.ErrConflict
		}
		if err := deleteThreads(ctx, tx, "id = $1", []byte(l.thread)); err != nil {
			return err
		}
		return deleteRequests(ctx, tx, l.thread)
	})
}

// deleteThreads takes two statements, so that the second also sees the records
// of a commit that the first had to wait for.
func deleteThreads(ctx context.Context, tx *pgx.Conn, condition string, arg []byte) error {
	rows, _ := tx.Query(ctx, "delete from threads where "+condition+" returning serial", arg)
	serials, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	if len(serials) == 0 {
		return store.ErrNotFound
	}
	_, err = tx.Exec(ctx, "delete from records where thread = any($1)", serials)
	return err
}

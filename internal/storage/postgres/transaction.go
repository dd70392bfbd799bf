package postgres

import (
	"bytes"
	"cmp"
	"context"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
)

// A transaction is the connection that a caller's function reads through. It remembers the first
// error from the server, so that the transaction is retried even if that function drops the error.
type transaction struct {
	ctx    context.Context
	db     *DB
	conn   *pgx.Conn
	queued pgx.Batch // statements that return nothing wait here for the next that does
	failed error
}

// transact runs work in the transaction that begin starts, and rolls that back unless work commits it.
func (db *DB) transact(ctx context.Context, begin string, work func(*transaction) error) error {
	return db.withConn(ctx, func(conn *pgx.Conn) error {
		t := &transaction{ctx: ctx, db: db, conn: conn}
		if !db.hasPooler.Load() {
			t.queued.Queue(begin)
		} else if err := db.begin(ctx, conn, begin); err != nil { // a batch is parsed before its first statement runs
			return err
		}
		return work(t)
	})
}

// check notes a statement's error, and returns it as the caller should see it.
func (t *transaction) check(err error) error {
	if err == nil {
		return nil
	}
	t.failed = cmp.Or(t.failed, err)
	return t.db.describe(err)
}

// result returns the server's error if there was one, and otherwise the caller's.
func (t *transaction) result(err error) error {
	if t.failed != nil || err == nil {
		return t.failed
	}
	return callerError{err}
}

// flush sends the queued statements.
func (t *transaction) flush() error {
	if t.queued.Len() == 0 {
		return nil
	}
	batch := t.queued
	t.queued = pgx.Batch{}
	return t.check(t.conn.SendBatch(t.ctx, &batch).Close())
}

// fetch runs a query, and sends the queued statements in the same round trip.
func fetch[T any](t *transaction, read pgx.RowToFunc[T], sql string, args ...any) (list []T, err error) {
	t.queued.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		list, err = pgx.CollectRows(rows, read)
		return err
	})
	err = t.flush()
	return list, err
}

// bounds returns a range's ends. An open end becomes a key that sorts after every valid one.
func bounds(r store.Range) (from, to []byte) {
	if r.To == "" {
		return []byte(r.From), bytes.Repeat([]byte{0xff}, store.MaxKey+1)
	}
	return []byte(r.From), []byte(r.To)
}

// keyRange is the end of a query for one page of r, with the table in $2, the bounds in $3 and $4 and the limit in $5.
func keyRange(r store.Range) string {
	if r.Reverse {
		return " and tbl = $2 and key >= $3 and key < $4 order by key desc limit $5"
	}
	return " and tbl = $2 and key >= $3 and key < $4 order by key limit $5"
}

// paginate yields a range a page at a time, so that the loop's body can use the
// connection. Pages grow, as many scans stop early and some bodies are large.
func paginate[T any](r store.Range, size int, key func(T) string, readPage func(from, to []byte, limit int) ([]T, error)) iter.Seq2[T, error] {
	const largest = 4096
	return func(yield func(T, error) bool) {
		from, to := bounds(r)
		for limit := size; ; limit = min(32*limit, largest) {
			page, err := readPage(from, to, limit)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
			if len(page) < limit {
				return
			}
			if last := key(page[len(page)-1]); r.Reverse {
				to = []byte(last)
			} else {
				from = []byte(last + "\x00")
			}
		}
	}
}

// A byteString scans bytea into a string, byte for byte.
type byteString string

func (r *byteString) ScanBytes(b []byte) error {
	*r = byteString(b)
	return nil
}

package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/graphrun/graphrun/engine/store"
)

// query runs one statement that adds no rows. It finds nothing in a schema that has yet to be created.
func query[T any](ctx context.Context, db *DB, read pgx.RowToFunc[T], sql string, args ...any) (list []T, err error) {
	if exists, err := db.exists(ctx); !exists {
		return nil, err
	}
	err = db.run(ctx, func(conn *pgx.Conn) (err error) {
		rows, _ := conn.Query(ctx, sql, args...)
		list, err = pgx.CollectRows(rows, read)
		return err
	})
	return list, err
}

// into reads a row into targets, for a query whose list is not needed.
func into(targets ...any) pgx.RowToFunc[struct{}] {
	return func(row pgx.CollectableRow) (struct{}, error) { return struct{}{}, row.Scan(targets...) }
}

// first returns the first result of a query, or store.ErrNotFound.
func first[T any](list []T, err error) (T, error) {
	if err != nil || len(list) == 0 {
		return *new(T), cmp.Or(err, store.ErrNotFound)
	}
	return list[0], nil
}

// exec runs one statement that writes.
func (db *DB) exec(ctx context.Context, sql string, args ...any) error {
	if err := db.migrate(ctx); err != nil {
		return err
	}
	return db.run(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql, args...)
		return err
	})
}

// run is for statements that need no transaction. Behind a pooler they get one, since only that keeps the settings.
func (db *DB) run(ctx context.Context, work func(*pgx.Conn) error) error {
	return db.withConn(ctx, func(conn *pgx.Conn) error {
		if db.hasPooler.Load() {
			return db.inTransaction(ctx, conn, work)
		}
		return work(conn)
	})
}

// atomically runs work in a transaction, and again if the connection is lost.
func (db *DB) atomically(ctx context.Context, work func(*pgx.Conn) error) error {
	return db.withConn(ctx, func(conn *pgx.Conn) error { return db.inTransaction(ctx, conn, work) })
}

// A callerError comes from the caller's function, and is returned unchanged.
type callerError struct{ error }

// retry runs work again after a transient error, for up to db.maxOutage. Until
// the first connection has been made it does not, since the address may be wrong.
func (db *DB) retry(ctx context.Context, work func() error) error {
	if db.unusable != nil {
		return db.unusable
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := work()
		if err != nil && (!db.hasConnected.Load() || !isTransient(err)) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, doubling(5*time.Millisecond, 500*time.Millisecond), backoff.WithMaxElapsedTime(db.maxOutage))
	if own, ok := errors.AsType[callerError](err); ok || err == nil {
		return own.error
	}
	return cmp.Or(ctx.Err(), db.describe(err))
}

func doubling(first, longest time.Duration) backoff.RetryOption {
	return backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: longest, Multiplier: 2, RandomizationFactor: 0.5})
}

// isTransient reports a lost connection, a server that is restarting or failing over, or a deadlock.
func isTransient(err error) bool {
	if isReadOnly(err) {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const tooManyConnections, idleInTransaction = "53300", "25P03"
		code := refusal.Code
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P0") || strings.HasPrefix(code, "40") ||
			code == tooManyConnections || code == idleInTransaction
	}
	_, isNetwork := errors.AsType[net.Error](err)
	_, isConnect := errors.AsType[*pgconn.ConnectError](err)
	return isNetwork || isConnect || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// describe names the server in an error that is not already one of package store.
func (db *DB) describe(err error) error {
	for _, ours := range []error{store.ErrNotFound, store.ErrConflict, store.ErrInvalid, store.ErrUnusable} {
		if errors.Is(err, ours) {
			return err
		}
	}
	cause := err.Error()
	if errors.Is(err, pgconn.ErrReadOnlyConnection) {
		cause = "only a standby or a read-only server answers; to read from one, add target_session_attrs=any to the address"
	} else if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = refusal.Message
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		cause = network.Err.Error()
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "it gave no connection in time; if it is a pooler, its pool may be full"
	}
	return fmt.Errorf("%w: %s: %s", store.ErrUnusable, db.name, cause)
}

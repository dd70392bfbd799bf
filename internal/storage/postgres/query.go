package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
)

// query runs one statement that adds no rows. It finds nothing in a schema that has yet to be created.
func query[T any](ctx context.Context, db *DB, read pgx.RowToFunc[T], sql string, args ...any) (list []T, err error) {
	if exists, err := db.exists(ctx); !exists {
		return nil, err
	}
	err = db.retry(ctx, func() (err error) {
		rows, _ := db.pool.Query(ctx, sql, args...)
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
	return db.retry(ctx, func() error {
		_, err := db.pool.Exec(ctx, sql, args...)
		return err
	})
}

// atomically runs work in a transaction, and again if the connection is lost.
func (db *DB) atomically(ctx context.Context, work func(pgx.Tx) error) error {
	return db.retry(ctx, func() error { return pgx.BeginFunc(ctx, db.pool, work) })
}

package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

//go:embed format1.sql
var format1 string

// format2 keeps what models have read in the pictures of knowledge bases. All else that it adds is within records.
const format2 = `
	create table picture_texts (key bytea primary key, owner bytea not null, document bytea not null, body bytea not null)`

// migrations[n] takes a schema from format n to n+1.
var migrations = []string{format1, format2}

// A querier is the pool, a connection or a transaction.
type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// exists reports whether anything was ever written. It creates and migrates nothing.
func (db *DB) exists(ctx context.Context) (bool, error) {
	if db.format.Load() > 0 {
		return true, nil
	}
	var version int
	err := db.retry(ctx, func() (err error) {
		version, err = db.version(ctx, db.pool)
		return err
	})
	db.format.CompareAndSwap(0, int64(version))
	return version > 0, err
}

func (db *DB) version(ctx context.Context, q querier) (version int, err error) {
	// Unlike to_regclass, which uses a cache, pg_tables is up to date after waiting for a lock.
	var exists bool
	err = q.QueryRow(ctx, "select exists (select from pg_tables where schemaname = $1 and tablename = 'format')", db.schema).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	if err := q.QueryRow(ctx, "select version from "+pgx.Identifier{db.schema, "format"}.Sanitize()).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("the schema %s has format %d, and this graphrun reads up to %d; use a newer one", db.schema, version, len(migrations))
	}
	return version, nil
}

// migrate creates the schema or brings it to the current format, and comes before every write that
// adds records. It is one transaction under a lock, so it may be killed, or run by several processes at once.
func (db *DB) migrate(ctx context.Context) error {
	if _, err := db.exists(ctx); err != nil || db.format.Load() == int64(len(migrations)) {
		return err
	}
	err := db.atomically(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock($1, 0)", migrationLocks); err != nil {
			return err
		}
		version, err := db.version(ctx, tx)
		if err == nil && version == 0 {
			err = db.createSchema(ctx, tx)
		}
		for ; err == nil && version < len(migrations); version++ {
			_, err = tx.Exec(ctx, fmt.Sprintf("%s;\nupdate format set version = %d", migrations[version], version+1))
		}
		return err
	})
	if err == nil {
		db.format.Store(int64(len(migrations)))
	}
	return err
}

func (db *DB) createSchema(ctx context.Context, tx pgx.Tx) error {
	// An operator may have made the schema for a role that may not create one.
	var exists bool
	err := tx.QueryRow(ctx, "select exists (select from pg_namespace where nspname = $1)", db.schema).Scan(&exists)
	if err == nil && !exists {
		_, err = tx.Exec(ctx, "create schema "+pgx.Identifier{db.schema}.Sanitize())
	}
	if err == nil {
		_, err = tx.Exec(ctx, `
			create table format (version integer not null);
			insert into format values (0);
			do $$ begin
				create extension if not exists vector schema public;
			exception when others then -- only searching by meaning needs it, and says so
			end $$`)
	}
	return err
}

// vectorSchema returns the quoted schema of pgvector's type and operators.
func vectorSchema(ctx context.Context, q querier) (schema string, err error) {
	err = q.QueryRow(ctx, "select extnamespace::regnamespace::text from pg_extension where extname = 'vector'").Scan(&schema)
	if errors.Is(err, pgx.ErrNoRows) {
		err = errors.New("searching by meaning needs pgvector: install it on the server, and run CREATE EXTENSION vector in this database")
	}
	return schema, err
}

package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

//go:embed format1.sql
var format1 string

//go:embed format2.sql
var format2 string

// migrations[n] takes a schema from format n to n+1.
var migrations = []string{format1, format2}

// schema returns the schema of the tables, which is certain once there has been a connection.
func (db *DB) schema() string {
	if found := db.foundSchema.Load(); found != nil {
		return *found
	}
	return cmp.Or(db.namedSchema, defaultSchema)
}

// findSchema looks for tables that are not in their schema. Behind a pooler that dropped its search_path,
// the release of format 1 made the schema and, in the same transaction, put the tables in the role's default one.
func (db *DB) findSchema(ctx context.Context, conn *pgx.Conn) error {
	if db.foundSchema.Load() != nil {
		return nil
	}
	wanted := cmp.Or(db.namedSchema, defaultSchema)
	var found string
	var ours bool
	err := conn.QueryRow(ctx, `
		select n.nspname, n.nspname = $1 or exists (select from pg_namespace where nspname = $1 and xmin = p.xmin) as ours
		from pg_proc p join pg_namespace n on n.oid = p.pronamespace
		where p.proname = 'commit_thread' and n.nspname in ($1, 'public', current_user)
		order by n.nspname = $1 desc, ours desc limit 1`, pgx.QueryExecModeExec, wanted).Scan(&found, &ours)
	switch {
	case err != nil && !errors.Is(err, pgx.ErrNoRows):
		return err
	case ours:
		wanted = found
	case found != "" && db.namedSchema == "":
		return fmt.Errorf("graphrun's tables are in the schema %[1]s, not in %[2]s; "+
			"add schema=%[1]s to the address to use them, or schema=%[2]s to make new ones", found, wanted)
	}
	db.foundSchema.Store(&wanted)
	return nil
}

// exists reports whether anything was ever written. It creates and migrates nothing.
func (db *DB) exists(ctx context.Context) (bool, error) {
	if db.format.Load() > 0 {
		return true, nil
	}
	var version int
	err := db.run(ctx, func(conn *pgx.Conn) (err error) {
		version, err = db.version(ctx, conn)
		return err
	})
	db.format.CompareAndSwap(0, int64(version))
	return version > 0, err
}

func (db *DB) version(ctx context.Context, conn *pgx.Conn) (version int, err error) {
	// Unlike to_regclass, which uses a cache, pg_tables is up to date after waiting for a lock.
	var exists bool
	err = conn.QueryRow(ctx, "select exists (select from pg_tables where schemaname = $1 and tablename = 'format')", db.schema()).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	if err := conn.QueryRow(ctx, "select version from "+pgx.Identifier{db.schema(), "format"}.Sanitize()).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations) {
		return 0, fmt.Errorf("the schema %s has format %d, and this graphrun reads up to %d; use a newer one", db.schema(), version, len(migrations))
	}
	return version, nil
}

// migrate creates the schema or brings it to the current format, and comes before every write that
// adds records. It is one transaction under a lock, so it may be killed, or run by several processes at once.
func (db *DB) migrate(ctx context.Context) error {
	if _, err := db.exists(ctx); err != nil || db.format.Load() == int64(len(migrations)) {
		return err
	}
	err := db.atomically(ctx, func(tx *pgx.Conn) error {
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

func (db *DB) createSchema(ctx context.Context, tx *pgx.Conn) error {
	// An operator may have made the schema for a role that may not create one.
	var exists bool
	err := tx.QueryRow(ctx, "select exists (select from pg_namespace where nspname = $1)", db.schema()).Scan(&exists)
	if err == nil && !exists {
		_, err = tx.Exec(ctx, "create schema "+pgx.Identifier{db.schema()}.Sanitize())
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
func vectorSchema(ctx context.Context, conn *pgx.Conn) (schema string, err error) {
	err = conn.QueryRow(ctx, "select extnamespace::regnamespace::text from pg_extension where extname = 'vector'").Scan(&schema)
	if errors.Is(err, pgx.ErrNoRows) {
		err = errors.New("searching by meaning needs pgvector: install it on the server, and run CREATE EXTENSION vector in this database")
	}
	return schema, err
}

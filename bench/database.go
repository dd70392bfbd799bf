package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/bench/job"
)

// A trial runs a side once, on the database at an address.
type trial func(ctx context.Context, db string) (sample, error)

// A place runs a trial on a new database, adds its size to the sample, and removes it.
type place func(context.Context, trial) (sample, error)

// at is the place for a database that needs neither making nor removing.
func at(address string) place {
	return func(ctx context.Context, run trial) (sample, error) { return run(ctx, address) }
}

var inMemory, nowhere = at(job.Memory), at(job.None)

// file is the place on disk. The database has a folder to itself, as it may keep other files beside it.
func (b *bench) file(ctx context.Context, run trial) (s sample, err error) {
	folder, err := os.MkdirTemp(b.scratch, "db-")
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if s, err = run(ctx, filepath.Join(folder, "db")); err != nil {
		return s, err
	}
	err = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			s.disk += float64(info.Size())
		}
		return err
	})
	return s, err
}

// stored returns the address of a database file that p has filled, which lasts until the benchmark ends.
func (b *bench) stored(ctx context.Context, p program, fill trial) (string, error) {
	folder, err := os.MkdirTemp(b.scratch, "db-")
	if err = errors.Join(err, b.install(ctx, p)); err != nil {
		return "", err
	}
	db := filepath.Join(folder, "db")
	_, err = fill(ctx, db)
	return db, err
}

// copies is the place for copies of a file that p fills on first use.
func (b *bench) copies(p program, fill trial) place {
	var original string
	return func(ctx context.Context, run trial) (s sample, err error) {
		if original == "" {
			if original, err = b.stored(ctx, p, fill); err != nil {
				return s, err
			}
		}
		return b.file(ctx, func(ctx context.Context, db string) (sample, error) {
			if err := copyAndSync(filepath.Dir(db), filepath.Dir(original)); err != nil {
				return sample{}, err
			}
			return run(ctx, db)
		})
	}
}

// copyAndSync copies a folder. It syncs the copy, or the first commit would pay for that.
func copyAndSync(to, from string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return filepath.WalkDir(to, func(path string, _ fs.DirEntry, walkErr error) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(walkErr, file.Sync(), file.Close())
	})
}

// schema is the place in PostgreSQL. The size counts the tables with their indexes and out-of-line values.
func (b *bench) schema(ctx context.Context, run trial) (s sample, err error) {
	server, err := url.Parse(b.postgres)
	if err != nil {
		return s, errors.New(postgresVariable + " is not a URL") // the parser would quote the password
	}
	name, query := "bench_"+strings.ToLower(rand.Text()), server.Query()
	query.Set("schema", name)
	server.RawQuery = query.Encode()

	conn, err := pgx.Connect(ctx, b.postgres)
	if err != nil {
		return s, err
	}
	b.postgresVersion = "PostgreSQL " + conn.PgConn().ParameterStatus("server_version")
	lasting := context.WithoutCancel(ctx) // an interrupted query would close the connection that drops the schema
	defer func() {
		_, dropErr := conn.Exec(lasting, "drop schema if exists "+name+" cascade")
		err = errors.Join(err, dropErr, conn.Close(lasting))
	}()
	if _, err := conn.Exec(lasting, "create schema "+name); err != nil {
		return s, err
	}
	if s, err = run(ctx, server.String()); err != nil {
		return s, err
	}
	err = conn.QueryRow(lasting, `select sum(pg_total_relation_size(oid))::float8 from pg_class
		where relnamespace = $1::text::regnamespace and relkind = 'r'`, name).Scan(&s.disk)
	return s, err
}

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/bench/job"
)

// A database holds the checkpoints of one run.
type database interface {
	address() string
	size(context.Context) (bytes float64, err error)
	remove(context.Context) error
}

// A place makes databases.
type place func(context.Context) (database, error)

// A transient is a database that ends with its process.
type transient string

func inMemory(context.Context) (database, error) { return transient(job.Memory), nil }
func nowhere(context.Context) (database, error)  { return transient(job.None), nil }

func (t transient) address() string                     { return string(t) }
func (transient) size(context.Context) (float64, error) { return 0, nil }
func (transient) remove(context.Context) error          { return nil }

// A folder holds a database file, and whatever is kept beside it.
type folder string

func (b *bench) file(context.Context) (database, error) { return b.newFolder() }

func (b *bench) newFolder() (folder, error) {
	path, err := os.MkdirTemp(b.scratch, "db-")
	return folder(path), err
}

func (f folder) address() string              { return filepath.Join(string(f), "db") }
func (f folder) remove(context.Context) error { return os.RemoveAll(string(f)) }

func (f folder) size(context.Context) (bytes float64, err error) {
	err = f.eachFile(func(path string) error {
		info, err := os.Stat(path)
		if err == nil {
			bytes += float64(info.Size())
		}
		return err
	})
	return bytes, err
}

func (f folder) eachFile(use func(path string) error) error {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		err = errors.Join(err, use(filepath.Join(string(f), entry.Name())))
	}
	return err
}

// copyOf makes copies of a database. They are synced, or the first commit would pay for that.
func (b *bench) copyOf(original folder) place {
	return func(context.Context) (database, error) {
		f, err := b.newFolder()
		if err == nil {
			err = os.CopyFS(string(f), os.DirFS(string(original)))
		}
		if err != nil {
			return nil, err
		}
		return f, errors.Join(f.eachFile(syncPath), syncPath(string(f)))
	}
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// A schema is a database in PostgreSQL.
type schema struct {
	name   string
	server url.URL
	conn   *pgx.Conn
}

func (b *bench) schema(ctx context.Context) (database, error) {
	server, err := url.Parse(b.postgres)
	if err != nil {
		return nil, errors.New(postgresVariable + " is not a URL") // the parser would quote the password
	}
	s := schema{name: "bench_" + strings.ToLower(rand.Text()), server: *server}
	if s.conn, err = pgx.Connect(ctx, b.postgres); err != nil {
		return nil, err
	}
	b.postgresVersion = "PostgreSQL " + s.conn.PgConn().ParameterStatus("server_version")
	if _, err := s.conn.Exec(ctx, "create schema "+s.name); err != nil {
		return nil, errors.Join(err, s.conn.Close(ctx))
	}
	return s, nil
}

func (s schema) address() string {
	query := s.server.Query()
	query.Set("schema", s.name)
	s.server.RawQuery = query.Encode()
	return s.server.String()
}

// size counts the tables with their indexes and out-of-line values.
func (s schema) size(ctx context.Context) (bytes float64, err error) {
	err = s.conn.QueryRow(ctx, `select sum(pg_total_relation_size(oid))::float8 from pg_class
		where relnamespace = $1::text::regnamespace and relkind = 'r'`, s.name).Scan(&bytes)
	return bytes, err
}

func (s schema) remove(ctx context.Context) error {
	if s.conn.IsClosed() { // by an interruption
		var err error
		if s.conn, err = pgx.Connect(ctx, s.server.String()); err != nil {
			return err
		}
	}
	_, err := s.conn.Exec(ctx, "drop schema "+s.name+" cascade")
	return errors.Join(err, s.conn.Close(ctx))
}

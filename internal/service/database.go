package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/search/memory"
	"github.com/graphrun/graphrun/internal/storage/dump"
)

// Ping reports a database that would fail every run alike.
func (o Operator) Ping(ctx context.Context) error {
	if _, err := o.Threads.Get(ctx, "-"); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

// RequireDatabase keeps a mistyped file name from passing as an empty database.
func (s *Service) RequireDatabase() error {
	if _, isFile := s.store.(*bolt.DB); isFile {
		if _, err := os.Stat(s.config.DB); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no database at %s", s.config.DB)
		}
	}
	return nil
}

// withFile does a command's work, which needs the database to be a file that exists.
func (s *Service) withFile(command string, work func(*bolt.DB) error) error {
	db, isFile := s.store.(*bolt.DB)
	if !isFile {
		return fmt.Errorf("db %s works on a database file, and --db names none", command)
	}
	if err := s.RequireDatabase(); err != nil {
		return err
	}
	return work(db)
}

// Compact gives the file's free space back.
func (o Operator) Compact(ctx context.Context) error {
	return o.service.withFile("compact", func(db *bolt.DB) error { return db.Compact(ctx) })
}

// Backup copies the file as of one moment.
func (o Operator) Backup(ctx context.Context, path string) error {
	return o.service.withFile("backup", func(db *bolt.DB) error { return db.Backup(ctx, path) })
}

// Counts says how much a dump holds.
type Counts = dump.Counts

// Export writes a dump of all that the client may see.
func (c Client) Export(ctx context.Context, w io.Writer) (dump.Report, error) {
	if c.endUser != nil {
		return dump.Report{}, errOperatorOnly
	}
	if err := c.service.RequireDatabase(); err != nil {
		return dump.Report{}, err
	}
	return dump.Selection{User: c.user, Shared: memory.IsCounter}.Export(ctx, c.service.store, w)
}

// Import adds a dump to the database.
func (o Operator) Import(ctx context.Context, r io.Reader) (dump.Report, error) {
	return dump.Import(ctx, o.service.store, r)
}

// Erase removes every trace of a user. It counts their threads, so that a mistyped name shows.
func (o Operator) Erase(ctx context.Context, user string) (threads int, err error) {
	if err := o.service.RequireDatabase(); err != nil {
		return 0, err
	}
	for _, err := range o.Threads.List(ctx, engine.Filter{User: user}) {
		if err == nil {
			threads++
		}
	}
	return threads, o.service.store.Erase(ctx, user)
}

// Health is what Check found.
type Health struct {
	OK       bool     `json:"ok"`
	Whole    []string `json:"whole"`   // threads
	Damaged  []string `json:"damaged"` // threads
	Problems []string `json:"problems"`
}

// Check verifies the file's pages and checksums, and then every thread's records.
func (o Operator) Check(ctx context.Context) (Health, error) {
	h := Health{Whole: []string{}, Problems: []string{}}
	if err := o.service.RequireDatabase(); err != nil {
		return h, err
	}
	damaged := map[string]bool{}
	if db, isFile := o.service.store.(*bolt.DB); isFile {
		found, err := db.Check(ctx)
		if err != nil {
			return h, err
		}
		for _, damage := range found {
			h.Problems, damaged[damage.Thread] = append(h.Problems, damage.String()), true
		}
	}
	for thread, err := range o.Threads.List(ctx, engine.Filter{}) {
		if damaged[thread.ID] {
			continue
		}
		if err == nil {
			err = o.Threads.Verify(ctx, thread.ID)
		}
		switch {
		case ctx.Err() != nil:
			return h, ctx.Err()
		case err == nil:
			h.Whole = append(h.Whole, thread.ID)
		case !errors.Is(err, store.ErrNotFound): // else it was deleted meanwhile
			h.Problems, damaged[thread.ID] = append(h.Problems, err.Error()), true
		}
	}
	delete(damaged, "")
	h.OK, h.Damaged = len(h.Problems) == 0, append([]string{}, slices.Sorted(maps.Keys(damaged))...)
	slices.Sort(h.Whole)
	return h, nil
}

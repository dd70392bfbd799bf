// Package bolt keeps a store in one bbolt file, which many processes may share.
// docs/reference/storage.md describes the layout and the locks.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/filelock"
)

// A DB is a database file. It is safe for concurrent use.
type DB struct {
	name string        // as the user wrote it
	path func() string // where the file really is

	writes      atomic.Bool // the caller is a writer, so reads open the file for writing too
	closed      atomic.Bool
	removeDraft sync.Once

	locksMu sync.Mutex
	locks   *filelock.File

	opening  *semaphore.Weighted // held while getting, opening or closing the handle
	handleMu sync.Mutex
	handle   *handle

	committing chan struct{} // held by the writer that commits the queue
	queueMu    sync.Mutex
	queue      []*write
}

var _ store.Store = (*DB)(nil)

// Open returns the database at path, without touching the disk. A missing file
// reads as empty, and the first write creates it.
func Open(path string) *DB {
	return &DB{
		name:       path,
		path:       sync.OnceValue(func() string { return resolve(path) }),
		opening:    semaphore.NewWeighted(1),
		committing: make(chan struct{}, 1),
	}
}

// resolve follows links, dangling ones too, so that every name of a database
// leads to one lock file and a compaction replaces the file, not the link.
func resolve(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(folder, target)
		}
		path = target
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Close waits for the transactions under way, and releases every lock.
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return nil
	}
	_ = db.opening.Acquire(context.Background(), 1) // fails only if its context ends
	defer db.opening.Release(1)
	err := db.closeHandle(context.Background())
	db.locksMu.Lock()
	defer db.locksMu.Unlock()
	if db.locks != nil {
		err = errors.Join(err, db.locks.Close())
	}
	return err
}

// unusable names the database in an error of the file system or of bbolt.
func (db *DB) unusable(err error) error {
	if err == nil || errors.Is(err, store.ErrUnusable) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == db.path() {
		err = pathErr.Err
	}
	return fmt.Errorf("%w: %s: %w", store.ErrUnusable, db.name, err)
}

// Package bolt keeps a store in one bbolt file, which many processes may share.
// docs/reference/storage.md describes the layout and the locks.
package bolt

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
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
	manyFree    atomic.Bool // unless that is slow, since it loads the list of free pages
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

// The slots of the lock file. fileSlot guards the database file. A process that waits
// for it holds waiterSlot, which tells the current holder to release the file, and
// stops that holder from taking it again first.
const (
	fileSlot filelock.Slot = iota
	waiterSlot
	firstThreadSlot
)

func threadSlot(id string) filelock.Slot {
	sum := sha256.Sum256([]byte(id))
	return firstThreadSlot + filelock.Slot(binary.BigEndian.Uint64(sum[:])%uint64(filelock.Slots-firstThreadSlot))
}

func lockFileSlot(ctx context.Context, locks *filelock.File, mode filelock.Mode) error {
	if err := locks.Lock(ctx, waiterSlot, filelock.Exclusive, nil); err != nil {
		return err
	}
	defer locks.Unlock(waiterSlot)
	return locks.Lock(ctx, fileSlot, mode, nil)
}

// lockFile opens the lock file once. Unless create is set, it fails with
// fs.ErrNotExist when there is none.
func (db *DB) lockFile(create bool) (*filelock.File, error) {
	db.locksMu.Lock()
	defer db.locksMu.Unlock()
	if db.closed.Load() {
		return nil, fs.ErrClosed
	}
	if db.locks != nil {
		return db.locks, nil
	}
	path := db.path() + ".lock"
	locks, err := filelock.Open(path)
	if errors.Is(err, fs.ErrNotExist) && create {
		locks, err = db.createLockFile(path)
	}
	db.locks = locks
	return locks, err
}

// createLockFile first checks the database, so that no lock file is left beside a foreign file.
func (db *DB) createLockFile(path string) (*filelock.File, error) {
	found, err := openReadOnly(db.path())
	if err == nil {
		err = found.bolt.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		if locks, missing := filelock.Open(path); missing == nil {
			return locks, nil // another process has just created it, and has the database open
		}
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return filelock.Create(path)
}

// Lock implements store.Threads.
func (db *DB) Lock(ctx context.Context, id string, waiting func()) (store.Writer, error) {
	db.writes.Store(true)
	locks, err := db.lockFile(true)
	if err == nil {
		err = locks.Lock(ctx, threadSlot(id), filelock.Exclusive, waiting)
	}
	if err != nil {
		return nil, db.unusable(err)
	}
	return &writer{db: db, locks: locks, id: id}, nil
}

// Locked implements store.Threads.
func (db *DB) Locked(_ context.Context, id string) (bool, error) {
	locks, err := db.lockFile(false)
	if errors.Is(err, fs.ErrNotExist) || readOnly(err) {
		return false, nil
	}
	if err != nil {
		return false, db.unusable(err)
	}
	locked, err := locks.Locked(threadSlot(id))
	return locked, db.unusable(err)
}

package bolt

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/graphrun/graphrun/internal/storage/filelock"
)

const (
	idleTimeout   = time.Millisecond       // how long an idle handle stays open
	probeInterval = 250 * time.Microsecond // how often a busy one looks for waiting processes
	maxReading    = 100 * time.Millisecond // how long a reader keeps the pages that it has mapped, which count as its memory
)

// fewFreePages take about as long to load as the file takes to open again.
const fewFreePages = 4096

// A handle is the open file, shared by the transactions of a process. It holds
// fileSlot from opening to closing. Once it is draining it takes no new users, and the
// last one closes it. DB.handleMu guards the fields that change.
type handle struct {
	*file
	locks *filelock.File // nil for a reader that may not write the lock file

	users    int
	draining bool
	opened   time.Time
	probed   time.Time
	idle     *time.Timer
	closed   chan struct{}
}

// errNoFile tells a reader that the database is empty.
var errNoFile = errors.New("the file does not exist")

// acquire returns the handle, which the caller must release.
func (db *DB) acquire(ctx context.Context, write bool) (*handle, error) {
	if err := db.opening.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer db.opening.Release(1)
	if h := db.reuseHandle(write); h != nil {
		return h, nil
	}
	if err := db.closeHandle(ctx); err != nil {
		return nil, err
	}
	h, err := db.openHandle(ctx, write)
	if err != nil {
		return nil, err
	}
	db.handleMu.Lock()
	defer db.handleMu.Unlock()
	h.users, h.opened, db.handle = 1, time.Now(), h
	return h, nil
}

func (db *DB) reuseHandle(write bool) *handle {
	db.handleMu.Lock()
	defer db.handleMu.Unlock()
	h := db.handle
	if h == nil || write && h.bolt.IsReadOnly() || h.mustYield() {
		return nil
	}
	h.users++
	return h
}

// mustYield starts draining the handle if another process waits, and reports whether it is draining.
func (h *handle) mustYield() bool {
	if !h.draining && h.locks != nil && time.Since(h.probed) >= probeInterval {
		wanted, err := h.locks.Locked(waiterSlot)
		h.draining, h.probed = wanted || err != nil, time.Now()
	}
	return h.draining
}

// release gives the handle back. After a failed commit it is closed and not used again.
func (db *DB) release(h *handle, failed bool) {
	db.handleMu.Lock()
	defer db.handleMu.Unlock()
	h.users--
	h.draining = h.draining || failed
	switch {
	case h.users > 0:
	case h.mustYield(), h.bolt.IsReadOnly() && time.Since(h.opened) > maxReading:
		db.closeIfUnused(h)
	case h.idle != nil:
		h.idle.Reset(idleTimeout)
	default:
		h.idle = time.AfterFunc(idleTimeout, func() {
			db.handleMu.Lock()
			defer db.handleMu.Unlock()
			db.closeIfUnused(h)
		})
	}
}

func (db *DB) closeIfUnused(h *handle) {
	if h.users == 0 && db.handle == h {
		db.handle = nil
		h.close()
	}
}

// closeHandle drains the handle, if there is one, and waits until it is closed. The caller holds db.opening.
func (db *DB) closeHandle(ctx context.Context) error {
	db.handleMu.Lock()
	h := db.handle
	if h == nil {
		db.handleMu.Unlock()
		return nil
	}
	h.draining = true
	db.closeIfUnused(h)
	db.handleMu.Unlock()
	select {
	case <-h.closed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *handle) close() {
	if h.idle != nil {
		h.idle.Stop()
	}
	if h.file != nil {
		_ = h.bolt.Close() // every commit is already on disk
	}
	if h.locks != nil {
		h.locks.Unlock(fileSlot)
	}
	close(h.closed)
}

func (db *DB) openHandle(ctx context.Context, write bool) (*handle, error) {
	if write {
		db.writes.Store(true)
		return db.openAs(ctx, filelock.Exclusive, openOrCreate)
	}
	if db.missing() {
		return nil, errNoFile
	}
	if db.writes.Load() && !db.manyFree.Load() {
		// This saves reopening for the commit that follows. What cannot be written may still be read.
		if h, err := db.openAs(ctx, filelock.Exclusive, openWritable); err == nil {
			return h, nil
		}
	}
	return db.openAs(ctx, filelock.Shared, openReadOnly)
}

// missing reports whether the file has yet to be created.
func (db *DB) missing() bool {
	_, err := os.Stat(db.path())
	return errors.Is(err, fs.ErrNotExist) && !db.closed.Load()
}

func (db *DB) openAs(ctx context.Context, mode filelock.Mode, open func(path string) (*file, error)) (*handle, error) {
	locks, err := db.lockFile(true)
	switch {
	case err == nil:
		err = lockFileSlot(ctx, locks, mode)
	case mode == filelock.Shared && readOnly(err):
		err = nil // bbolt's own lock is enough for a reader
	}
	if err != nil {
		return nil, db.unusable(err)
	}
	h := &handle{locks: locks, probed: time.Now(), closed: make(chan struct{})}
	if h.file, err = open(db.path()); err != nil {
		h.close()
		return nil, db.unusable(err)
	}
	if mode == filelock.Exclusive {
		db.manyFree.Store(h.freePages > fewFreePages)
	}
	if locks != nil { // we hold fileSlot, so nobody is compacting, and any draft was left by a killed process
		db.removeDraft.Do(func() { _ = os.Remove(draftOf(db.path())) })
	}
	return h, nil
}

func readOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

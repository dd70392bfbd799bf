package bolt

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/filelock"
)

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

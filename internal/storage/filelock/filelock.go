// Package filelock locks byte ranges of a file. A lock is released when its process dies,
// and two Files of one process exclude each other as two processes would.
package filelock

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/graphrun/graphrun/internal/storage/keylock"
)

// A Mode says whether others may hold the lock too.
type Mode bool

// Many may hold a Shared lock at once, but only one an Exclusive lock.
const (
	Shared    Mode = false
	Exclusive Mode = true
)

// A Slot is one of the independent locks of a file: a byte, which need not exist.
type Slot int64

// Slots is the number of slots in a file.
const Slots = 1 << 62

// A File is an open lock file. Goroutines that want one slot of one File take
// turns in their order of arrival, whatever the mode.
type File struct {
	file  *os.File
	turns keylock.Set[Slot]
}

// Lock waits for a lock on the file at path, which it creates if need be.
// Closing the result releases the lock. The file must never be deleted, or the
// next process would lock another one.
func Lock(ctx context.Context, path string, mode Mode) (io.Closer, error) {
	f, err := Create(path)
	if err != nil {
		return nil, err
	}
	if err := f.Lock(ctx, 0, mode, nil); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Open opens a lock file that exists.
func Open(path string) (*File, error) { return open(path, os.O_RDWR) }

// Create opens a lock file, and creates it for its owner alone if need be.
func Create(path string) (*File, error) { return open(path, os.O_RDWR|os.O_CREATE) }

func open(path string, flag int) (*File, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return &File{file: file}, nil
}

// Lock waits for slot. If it must wait it first calls waiting once, unless that is nil.
func (f *File) Lock(ctx context.Context, slot Slot, mode Mode, waiting func()) error {
	notify := func() {
		if waiting != nil {
			waiting()
			waiting = nil
		}
	}
	if err := f.turns.Lock(ctx, slot, notify); err != nil {
		return err
	}
	err := f.tryLock(slot, mode)
	if errors.Is(err, errBusy) {
		notify()
		return f.await(ctx, slot, mode)
	}
	if err != nil {
		f.turns.Unlock(slot)
	}
	return err
}

func (f *File) tryLock(slot Slot, mode Mode) error {
	return f.control(func(fd uintptr) error { return tryLock(fd, slot, mode) })
}

// await waits for another process. The system call cannot be interrupted, so
// when ctx ends it goes on in the background, and unlocks the slot if it gets it.
func (f *File) await(ctx context.Context, slot Slot, mode Mode) error {
	result := make(chan error)
	go func() {
		err := f.waitLock(slot, mode)
		if err != nil {
			f.turns.Unlock(slot)
		}
		select {
		case result <- err:
		case <-ctx.Done():
			if err == nil {
				f.Unlock(slot)
			}
		}
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unlock releases slot.
func (f *File) Unlock(slot Slot) {
	// This fails only once the file is closed, which has released the slot.
	_ = f.control(func(fd uintptr) error { return unlock(fd, slot) })
	f.turns.Unlock(slot)
}

// Locked reports whether anyone holds slot.
func (f *File) Locked(slot Slot) (bool, error) {
	if f.turns.Locked(slot) {
		return true, nil
	}
	err := f.control(func(fd uintptr) error { return probe(fd, slot) })
	if errors.Is(err, errBusy) {
		return true, nil
	}
	return false, err
}

// Close releases every slot.
func (f *File) Close() error {
	// An abandoned wait keeps the descriptor open, and its locks with it.
	return errors.Join(f.control(unlockAll), f.file.Close())
}

var errBusy = errors.New("locked by someone else")

func (f *File) control(call func(fd uintptr) error) error {
	conn, err := f.file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := conn.Control(func(fd uintptr) { err = call(fd) }); closed != nil {
		err = fs.ErrClosed
	}
	if err != nil {
		return &fs.PathError{Op: "lock", Path: f.file.Name(), Err: err}
	}
	return nil
}

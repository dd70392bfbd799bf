//go:build linux || darwin

package filelock

import (
	"errors"

	"golang.org/x/sys/unix"
)

// These are open file description locks. Classic POSIX locks belong to the
// process, which loses them all when it closes any descriptor of the file.

func tryLock(fd uintptr, slot Slot, mode Mode) error {
	err := fcntl(fd, setLock, request(slot, mode))
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return errBusy
	}
	return err
}

func (f *File) waitLock(slot Slot, mode Mode) error {
	return f.control(func(fd uintptr) error { return fcntl(fd, setLockWait, request(slot, mode)) })
}

func unlock(fd uintptr, slot Slot) error {
	return fcntl(fd, setLock, &unix.Flock_t{Type: unix.F_UNLCK, Start: int64(slot), Len: 1})
}

func unlockAll(fd uintptr) error { return fcntl(fd, setLock, &unix.Flock_t{Type: unix.F_UNLCK}) }

func probe(fd uintptr, slot Slot) error {
	lock := request(slot, Exclusive)
	if err := fcntl(fd, getLock, lock); err != nil || lock.Type == unix.F_UNLCK {
		return err
	}
	return errBusy
}

func request(slot Slot, mode Mode) *unix.Flock_t {
	lock := &unix.Flock_t{Type: unix.F_RDLCK, Start: int64(slot), Len: 1}
	if mode == Exclusive {
		lock.Type = unix.F_WRLCK
	}
	return lock
}

func fcntl(fd uintptr, command int, lock *unix.Flock_t) error {
	for {
		if err := unix.FcntlFlock(fd, command, lock); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

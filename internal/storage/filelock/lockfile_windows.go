package filelock

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"
)

func tryLock(fd uintptr, slot Slot, mode Mode) error {
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if mode == Exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err := windows.LockFileEx(windows.Handle(fd), flags, 0, 1, 0, position(slot))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errBusy
	}
	return err
}

// waitLock polls, because a blocking call would hold up every other call on the handle.
func (f *File) waitLock(slot Slot, mode Mode) error {
	for {
		if err := f.tryLock(slot, mode); !errors.Is(err, errBusy) {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func unlock(fd uintptr, slot Slot) error {
	return windows.UnlockFileEx(windows.Handle(fd), 0, 1, 0, position(slot))
}

// unlockAll leaves the work to closing the handle: Windows unlocks only exact ranges.
func unlockAll(uintptr) error { return nil }

func probe(fd uintptr, slot Slot) error {
	if err := tryLock(fd, slot, Exclusive); err != nil {
		return err
	}
	return unlock(fd, slot)
}

func position(slot Slot) *windows.Overlapped {
	return &windows.Overlapped{Offset: uint32(slot), OffsetHigh: uint32(slot >> 32)}
}

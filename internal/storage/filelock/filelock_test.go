package filelock

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func pair(t *testing.T) (a, b *File) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lock")
	files := make([]*File, 2)
	for i := range files {
		f, err := Create(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = f.Close() })
		files[i] = f
	}
	return files[0], files[1]
}

// waits reports whether a lock had to wait, and then abandons it.
func waits(t *testing.T, f *File, slot Slot, mode Mode) bool {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := f.Lock(ctx, slot, mode, cancel)
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	return err != nil
}

func TestOnlySharedLocksOverlap(t *testing.T) {
	for _, first := range []Mode{Shared, Exclusive} {
		for _, second := range []Mode{Shared, Exclusive} {
			a, b := pair(t)
			if waits(t, a, Slots-1, first) || waits(t, b, Slots-2, Exclusive) {
				t.Fatal("waited for a free slot")
			}
			if got, want := waits(t, b, Slots-1, second), first == Exclusive || second == Exclusive; got != want {
				t.Errorf("exclusive %v, then %v: waited %v", first, second, got)
			}
		}
	}
}

func TestAnAbandonedWaitGivesTheLockBack(t *testing.T) {
	a, b := pair(t)
	if waits(t, a, 1, Exclusive) || !waits(t, b, 1, Exclusive) {
		t.Fatal("the first must hold the slot, and the second wait")
	}
	a.Unlock(1)
	if err := b.Lock(t.Context(), 1, Exclusive, nil); err != nil {
		t.Fatal(err)
	}
	if locked, err := a.Locked(1); !locked || err != nil {
		t.Errorf("Locked = %v, %v while held", locked, err)
	}
	b.Unlock(1)
	if locked, err := a.Locked(1); locked || err != nil {
		t.Errorf("Locked = %v, %v after Unlock", locked, err)
	}
}

func TestClosingReleasesTheLock(t *testing.T) {
	a, _ := pair(t)
	held, err := Lock(t.Context(), a.file.Name(), Exclusive)
	if err != nil {
		t.Fatal(err)
	}
	waited := false
	err = a.Lock(t.Context(), 0, Exclusive, func() { waited = held.Close() == nil })
	if err != nil || !waited {
		t.Errorf("waited %v, error %v", waited, err)
	}
}

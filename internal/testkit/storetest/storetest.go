// Package storetest is the conformance suite that every store must pass.
package storetest

import (
	"bytes"
	"errors"
	"iter"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/dump"
)

// Run tests the stores that open returns. Each must be empty, and Run closes it.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for name, test := range map[string]func(*testing.T, store.Store){
		"an empty store finds nothing":           emptyStore,
		"any bytes come back exactly":            anyBytes,
		"a stale commit changes nothing":         staleCommit,
		"invalid writes are refused":             invalidWrites,
		"a cancelled commit changes nothing":     cancelledCommit,
		"a restored thread keeps its revision":   restore,
		"deleting takes one thread":              deleteThread,
		"records behave as a sorted map":         randomRecords,
		"threads are listed newest first":        listOrder,
		"a list misses no thread that moves":     listWhileUpdating,
		"a search finds what a scan would":       search,
		"large deletions leave the rest":         largeDeletions,
		"writers take turns in order":            lockOrder,
		"waiting for a lock can be cancelled":    lockCancel,
		"concurrent writers lose nothing":        concurrentWriters,
		"namespaces match by whole segment":      namespaces,
		"items behave as a sorted map":           randomItems,
		"a failed update changes nothing":        failedUpdate,
		"concurrent updates are serial":          concurrentUpdates,
		"the nearest vectors come first":         nearest,
		"cache entries stay until swept":         cache,
		"erasing takes all of one user, no more": erase,
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			t.Cleanup(func() { Must(t, s.Close()) })
			test(t, s)
		})
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal ends the test on a difference. Empty and nil are alike.
func Equal[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.FilterValues(bothFilled, cmp.Comparer(bytes.Equal))); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func bothFilled(a, b []byte) bool { return len(a) > 0 && len(b) > 0 }

// Is ends the test unless err wraps want.
func Is(t testing.TB, want, err error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

// Collect returns what seq yields, and ends the test on an error.
func Collect[T any](t testing.TB, seq iter.Seq2[T, error]) []T {
	t.Helper()
	var all []T
	for one, err := range seq {
		Must(t, err)
		all = append(all, one)
	}
	return all
}

// Commit locks a thread, commits c and unlocks it.
func Commit(t testing.TB, s store.Store, c store.Commit) error {
	w, err := s.Lock(t.Context(), c.Thread.ID, nil)
	if err != nil {
		return err
	}
	defer w.Unlock()
	return w.Commit(t.Context(), c)
}

func load(t *testing.T, s store.Store, id string) store.Commit {
	t.Helper()
	c, err := dump.Load(t.Context(), s, id)
	Must(t, err)
	return c
}

func at(second int) time.Time { return time.Unix(1_800_000_000+int64(second), 123_000).UTC() }

// awkward returns, in byte order, strings that a careless encoding would confuse.
func awkward() []string {
	return []string{"", "\x00", "\x00\x00", "\x00\x01", "\x01", "a", "a\x00", "a\x00\x00\x01", "a/b", "ab", "发票", "\xff", "\xff\xff"}
}

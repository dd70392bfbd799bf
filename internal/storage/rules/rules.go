// Package rules holds the checks that all stores make, so that they accept the
// same writes. It takes plain values, because package store imports it.
package rules

import (
	"cmp"
	"errors"
	"fmt"
)

// MaxKey is published as store.MaxKey.
const MaxKey = 1024

// ErrInvalid is published as store.ErrInvalid. Every error of this package wraps it.
var ErrInvalid = errors.New("cannot be stored")

// CheckThread checks the header of a commit that is made under the lock of lockedID.
func CheckThread(lockedID, id, user string, revision int, restore bool) error {
	if id != lockedID {
		return fmt.Errorf("thread %q %w under the lock of thread %q", id, ErrInvalid, lockedID)
	}
	if restore && revision < 1 {
		return fmt.Errorf("thread %q %w with revision %d", id, ErrInvalid, revision)
	}
	return cmp.Or(checkSize("thread id", len(id)), checkSize("user name", len(user)))
}

// Revisions returns the revision that a commit must find (0 for no thread), and the one that it stores.
func Revisions(revision int, restore bool) (expected, next int) {
	if restore {
		return 0, revision
	}
	return revision, revision + 1
}

// CheckKeys checks the key of each record.
func CheckKeys[Record any](records []Record, key func(*Record) string) error {
	longest := 0
	for i := range records {
		longest = max(longest, len(key(&records[i])))
	}
	return checkSize("key", longest)
}

// CheckKey checks the key and owner of an item or a cache entry.
func CheckKey(key, owner string) error {
	return cmp.Or(checkSize("key", len(key)), checkSize("user name", len(owner)))
}

// CheckItem checks the namespace, key and owner of an item.
func CheckItem(namespace []string, key, owner string) error {
	if len(namespace) == 0 || len(namespace) > MaxKey {
		return fmt.Errorf("a namespace of %d segments %w", len(namespace), ErrInvalid)
	}
	size := 0
	for _, segment := range namespace {
		size += len(segment)
	}
	return cmp.Or(checkSize("namespace", size), CheckKey(key, owner))
}

// CheckErasure refuses the empty name, which would erase everything that has no owner.
func CheckErasure(user string) error {
	if user == "" {
		return fmt.Errorf("the erasure of a user without a name %w", ErrInvalid)
	}
	return nil
}

func checkSize(what string, size int) error {
	if size > MaxKey {
		return fmt.Errorf("a %s of %d bytes %w: the limit is %d", what, size, ErrInvalid, MaxKey)
	}
	return nil
}

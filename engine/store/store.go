// Package store says what graphrun needs from a database. A store keeps bytes
// and vectors, and knows nothing of what they mean.
package store

import (
	"context"
	"errors"
	"io"

	"github.com/graphrun/graphrun/internal/storage/rules"
)

// A Store is a whole database. It is safe for concurrent use.
type Store interface {
	Threads
	Memories
	Cache
	io.Closer

	// Erase removes the threads, memory items and cache entries that user owns.
	// An empty name is refused with ErrInvalid.
	Erase(ctx context.Context, user string) error
}

var (
	// ErrNotFound reports a thread, record, item or entry that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrConflict reports a commit by a writer that has not seen the latest one.
	ErrConflict = errors.New("another writer changed the thread")
	// ErrUnusable reports a database that is damaged, foreign, newer or out of reach.
	ErrUnusable = errors.New("the database cannot be used")
	// ErrInvalid reports a write that no store takes, such as an overlong key.
	ErrInvalid = rules.ErrInvalid
)

// MaxKey is 1,024, the most bytes in a thread's id, a user's name, a key, or
// all the segments of a namespace together. Any bytes are allowed.
const MaxKey = rules.MaxKey

// A Table separates kinds of record. Its meaning is up to the caller.
type Table uint8

// A Range selects keys of one table, in byte order.
type Range struct {
	Table   Table
	From    string // the first key
	To      string // the key after the last; "" is the table's end
	Reverse bool
}

// Only returns the range that holds just key.
func Only(table Table, key string) Range { return Range{Table: table, From: key, To: key + "\x00"} }

package store

import (
	"context"
	"iter"
	"time"
)

// Threads stores threads: a header each, and tables of records.
type Threads interface {
	// Lock waits until the caller is the only writer of the thread, which need
	// not exist. If it must wait it first calls waiting, unless that is nil.
	// The lock is released if its process dies.
	Lock(ctx context.Context, id string, waiting func()) (Writer, error)
	// Locked reports whether a running process holds the thread's lock.
	Locked(ctx context.Context, id string) (bool, error)
	// Read calls read with a consistent view of a thread, or returns
	// ErrNotFound. read must be quick and must not call the store.
	Read(ctx context.Context, id string, read func(Thread, Records) error) error
	// List yields the matching threads, the last updated first and ties by
	// descending id. A damaged header yields an error, with the id if it is
	// known, and the list goes on. The loop's body may call the store.
	List(ctx context.Context, filter Filter) iter.Seq2[Thread, error]
}

// A Writer holds the lock of one thread.
type Writer interface {
	// Commit applies all of c durably, or none of it. It returns ErrConflict
	// unless c.Thread.Revision is the stored one, which is 0 for a new thread.
	// The caller must not change c's bytes afterwards.
	Commit(ctx context.Context, c Commit) error
	// Delete removes the thread with all its records, or returns ErrNotFound.
	Delete(ctx context.Context) error
	// Unlock releases the lock.
	Unlock()
}

// A Thread is the header of a thread.
type Thread struct {
	ID        string
	Flow      string
	User      string // the owner of the thread and all its records
	Status    string
	Head      string
	Revision  int // the number of commits so far
	CreatedAt time.Time
	UpdatedAt time.Time // kept to the microsecond, like CreatedAt
	Body      []byte
}

// A Filter selects threads. An empty field matches all.
type Filter struct {
	Flow, User, Status string
}

// A Record is one entry in a table of a thread.
type Record struct {
	Table Table
	Key   string
	Body  []byte
}

// Records reads one thread. Bodies are valid only until Read returns.
type Records interface {
	// Get returns a record's body, or ErrNotFound.
	Get(table Table, key string) ([]byte, error)
	// Scan yields the records in r. The loop's body may call Get.
	Scan(r Range) iter.Seq2[Record, error]
	// Tables returns, in order, the tables that hold records.
	Tables() ([]Table, error)
}

// A Commit is one atomic change to a thread.
type Commit struct {
	Thread Thread  // the new header, with the revision that the writer last saw
	Drop   []Range // removed before Put is written
	Put    []Record

	// Restore brings a thread back from a copy: it must not exist, and its
	// revision is stored as given.
	Restore bool
}

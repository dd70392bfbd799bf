// Package store says what graphrun needs from a database. A store keeps bytes
// and vectors, and knows nothing of what they mean beyond a thread's labels.
package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/graphrun/graphrun/internal/storage/labels"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// A Store is a whole database. It is safe for concurrent use.
type Store interface {
	Threads
	Memories
	Cache
	io.Closer

	// Erase removes the threads, memory items and cache entries that user owns.
	// An empty name is refused with ErrInvalid. If it is interrupted, calling it
	// again finishes the job.
	Erase(ctx context.Context, user string) error
	// Tidy indexes the threads that an older format wrote, and frees the space of
	// deletions that were interrupted. It changes the result of no other call.
	Tidy(ctx context.Context) error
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

// Threads stores threads: a header each, and tables of records.
type Threads interface {
	// Lock waits until the caller is the only writer of the thread, which need
	// not exist. If it must wait it first calls waiting, unless that is nil.
	// The lock is released if its process dies.
	Lock(ctx context.Context, id string, waiting func()) (Writer, error)
	// Locked reports whether a running process holds the thread's lock.
	Locked(ctx context.Context, id string) (bool, error)
	// Read calls read with a consistent view of a thread, or returns
	// ErrNotFound. read must be quick and must not call the store. It is called
	// again if the connection is lost meanwhile.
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
	Labels             []string // all of these, which package labels derives from a thread's body
}

// Matches reports whether f selects t.
func (f Filter) Matches(t *Thread) bool {
	if cmp.Or(f.Flow, t.Flow) != t.Flow || cmp.Or(f.User, t.User) != t.User || cmp.Or(f.Status, t.Status) != t.Status {
		return false
	}
	if len(f.Labels) == 0 {
		return true
	}
	has := labels.Of(t.Body)
	return !slices.ContainsFunc(f.Labels, func(label string) bool { return !slices.Contains(has, label) })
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

// Memories stores long-term memory: tables of items, by namespace.
type Memories interface {
	// ReadItems calls read with a consistent view. read may be called again,
	// and must not call the store.
	ReadItems(ctx context.Context, read func(Items) error) error
	// UpdateItems runs update as one durable transaction, as if nothing else
	// ran meanwhile. update may be called again, and must not call the store.
	UpdateItems(ctx context.Context, update func(ItemWriter) error) error
}

// A Namespace is a path of one or more segments, matched by whole segment.
type Namespace []string

// An Item is one entry in a table of a namespace.
type Item struct {
	Table  Table
	Key    string
	Owner  string
	Body   []byte
	Model  string    // the model that made Vector
	Vector []float32 // a unit vector, or nil
}

// A Neighbour is the key of an item that is close in meaning.
type Neighbour struct {
	Key        string
	Similarity float64 // the cosine
}

// Items reads long-term memory. Bodies are valid only inside the transaction.
type Items interface {
	// Namespaces yields, in order, the namespaces that hold items and are
	// prefix or lie beneath it. An empty prefix matches all. It begins after
	// one of them, unless that is nil.
	Namespaces(prefix, after Namespace) iter.Seq2[Namespace, error]
	// Tables returns, in order, the tables of ns that hold items.
	Tables(ns Namespace) ([]Table, error)
	// Get returns an item with its vector, or ErrNotFound.
	Get(ns Namespace, table Table, key string) (Item, error)
	// Scan yields the items of ns in r, with Model but without Vector. The
	// loop's body may read, but not write.
	Scan(ns Namespace, r Range) iter.Seq2[Item, error]
	// Nearest returns the limit items whose vectors by model are closest to
	// vector, the closest first and ties by key. It skips vectors with
	// another number of dimensions.
	Nearest(ns Namespace, table Table, model string, vector []float32, limit int) ([]Neighbour, error)
}

// An ItemWriter changes long-term memory, and reads its own writes.
type ItemWriter interface {
	Items
	// Put adds an item or replaces it, vector included.
	Put(ns Namespace, item Item) error
	// Drop removes the items of ns in r.
	Drop(ns Namespace, r Range) error
}

// Cache stores answers that may be reused until they expire.
type Cache interface {
	// Cached returns the entry under key, expired or not, or ErrNotFound.
	Cached(ctx context.Context, key string) (Entry, error)
	// PutCached adds or replaces entries.
	PutCached(ctx context.Context, entries ...Entry) error
	// ListCached yields every entry, by key. The loop's body may call the store.
	ListCached(ctx context.Context) iter.Seq2[Entry, error]
	// SweepCache removes the entries that expired before now, and counts them.
	SweepCache(ctx context.Context, now time.Time) (int, error)
}

// An Entry is one cached answer.
type Entry struct {
	Key       string
	Owner     string
	Body      []byte
	ExpiresAt time.Time
}

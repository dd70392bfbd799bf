package store

import (
	"context"
	"iter"
	"time"
)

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

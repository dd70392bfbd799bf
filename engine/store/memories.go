package store

import (
	"context"
	"iter"
)

// Memories stores long-term memory: tables of items, by namespace.
type Memories interface {
	// ReadItems calls read with a consistent view. read must not call the store.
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
	// prefix or lie beneath it. An empty prefix matches all.
	Namespaces(prefix Namespace) iter.Seq2[Namespace, error]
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

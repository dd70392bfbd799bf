package bolt

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

const (
	firstIDs    = 16   // how many ids List looks up before it knows that the caller wants more
	mostIDs     = 8192 // the most that it looks up in one transaction
	pageSize    = 64   // how many records a listing reads in its first transaction
	largestPage = 1024 // the most threads that it reads in a later one
)

// List implements store.Threads. If the caller reads past the first ids, it looks up
// more from the start, because continuing from the last one would miss a thread that was updated meanwhile.
func (db *DB) List(ctx context.Context, filter store.Filter) iter.Seq2[store.Thread, error] {
	return func(yield func(store.Thread, error) bool) {
		listed := map[string]bool{}
		for limit := firstIDs; ; limit *= 8 {
			ids, complete, err := db.threadIDs(ctx, filter, limit)
			if err != nil && !yield(store.Thread{}, err) {
				return
			}
			ids = slices.DeleteFunc(ids, func(id string) bool {
				seen := listed[id]
				listed[id] = true
				return seen
			})
			if !db.yieldThreads(ctx, ids, filter, yield) || complete || err != nil {
				return
			}
		}
	}
}

// threadIDs returns the ids of the latest threads that may match: up to limit or, if that is over
// mostIDs, all. An id may come twice. Even with an error, it returns all that can be found.
func (db *DB) threadIDs(ctx context.Context, filter store.Filter, limit int) (ids []string, complete bool, err error) {
	// To read all takes several transactions. Going from the oldest, it meets again a thread that is updated between two.
	all := limit > mostIDs
	s := search{filter: filter, reverse: !all}
	if all {
		limit = math.MaxInt
	}
	err = pace.Repeat(ctx, func() (done bool, err error) {
		err = db.view(ctx, func(root *tree) (err error) {
			if err = root.damaged(root.tx.meta.Err); err == nil {
				complete, err = s.advance(root, limit, pace.NewBudget(2*mostIDs/pace.Limit))
			}
			if err != nil {
				s.ids, s.reverse = salvageIDs(root), true
			}
			return err
		})
		return complete || !all, err
	})
	if errors.Is(err, errNoFile) {
		return nil, true, nil
	}
	if !s.reverse {
		slices.Reverse(s.ids)
	}
	return s.ids, complete, err
}

func (db *DB) yieldThreads(ctx context.Context, ids []string, filter store.Filter, yield func(store.Thread, error) bool) bool {
	for size := pageSize; len(ids) > 0; size = min(2*size, largestPage) {
		page := ids[:min(size, len(ids))]
		ids = ids[len(page):]
		if found, err := db.readThreads(ctx, page, filter); !yieldAll(found, err, yield) {
			return false
		}
	}
	return true
}

// readThreads returns the headers in the order of ids. It reads them in the
// order of the file, so that neighbours share the check of their pages.
func (db *DB) readThreads(ctx context.Context, ids []string, filter store.Filter) ([]result[store.Thread], error) {
	found := make([]result[store.Thread], len(ids))
	err := db.viewBucket(ctx, threadsBucket, func(threads *tree) error {
		for _, i := range sortedPositions(len(ids), func(i int) string { return ids[i] }) {
			t, err := loadThread(threads, ids[i])
			found[i] = result[store.Thread]{t.Thread, err}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(o result[store.Thread]) bool {
		return isNotFound(o.err) || o.err == nil && !filter.Matches(&o.value)
	}), nil
}

// A result is read inside a transaction, to be yielded after it.
type result[T any] struct {
	value T
	err   error
}

// yieldAll yields results and then the transaction's error, and reports whether to go on.
func yieldAll[T any](results []result[T], err error, yield func(T, error) bool) bool {
	for _, o := range results {
		if !yield(o.value, o.err) {
			return false
		}
	}
	if err != nil {
		yield(*new(T), err)
	}
	return err == nil
}

// salvageIDs returns, in the order of List, every id on a page that can still be read.
func salvageIDs(root *tree) []string {
	updated := map[string]int64{}
	if recent, err := root.require([]byte(recentBucket)); err == nil {
		recent.walkKeys(func(key []byte) { updated[indexedID(key)] = 0 })
	}
	if threads, err := root.require([]byte(threadsBucket)); err == nil {
		threads.walkKeys(func(key []byte) { updated[threadID(key)] = 0 })
		for id := range updated {
			t, _ := loadThread(threads, id) // a damaged header sorts last
			updated[id] = t.UpdatedAt.UnixMicro()
		}
	}
	return slices.SortedFunc(maps.Keys(updated), func(a, b string) int {
		return cmp.Or(cmp.Compare(updated[b], updated[a]), strings.Compare(b, a))
	})
}

// threadID returns the id in a header's key or a table's name.
func threadID(key []byte) string { return strings.Join(nskey.Parse(string(key)), "") }

// walkKeys passes on each key of t that is on a readable page and passes its checksum.
func (t *tree) walkKeys(found func(key []byte)) {
	t.path.Walk(func(e pages.Entry, err error) pages.Visitor {
		if err == nil && t.sum.checkKey(e) == nil {
			found(e.Key)
		}
		return nil
	})
}

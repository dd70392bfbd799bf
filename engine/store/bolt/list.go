package bolt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

const (
	firstIDs    = 512  // how many ids List looks up before it knows that the caller wants more
	pageSize    = 64   // how many records a listing reads in its first transaction
	largestPage = 8192 // the most threads that it reads in a later one
)

// List implements store.Threads. If the caller reads past the first ids, it
// reads all ids again in one transaction, because continuing from the last one
// would miss a thread that was updated meanwhile.
func (db *DB) List(ctx context.Context, filter store.Filter) iter.Seq2[store.Thread, error] {
	return func(yield func(store.Thread, error) bool) {
		listed := map[string]bool{}
		for _, limit := range []int{firstIDs, math.MaxInt} {
			ids, err := db.threadIDs(ctx, filter, limit)
			if err != nil && !yield(store.Thread{}, err) {
				return
			}
			complete := err != nil || len(ids) < limit
			ids = slices.DeleteFunc(ids, func(id string) bool { return listed[id] })
			if !db.yieldThreads(ctx, ids, filter, yield) || complete {
				return
			}
			for _, id := range ids[:min(len(ids), firstIDs)] {
				listed[id] = true
			}
		}
	}
}

// threadIDs returns, even with an error, all the ids that can be found.
func (db *DB) threadIDs(ctx context.Context, filter store.Filter, limit int) (ids []string, err error) {
	err = db.view(ctx, func(root *tree) error {
		err := cmp.Or(root.damaged(root.tx.meta.Err), inBucket(recentBucket, func(recent *tree) (err error) {
			ids, err = searchIndex(recent, filter, limit)
			return err
		})(root))
		if err != nil {
			ids = salvageIDs(root)
		}
		return err
	})
	if errors.Is(err, errNoFile) {
		return nil, nil
	}
	return ids, err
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
		return isNotFound(o.err) || o.err == nil && !rules.Matches(filter, o.value.Flow, o.value.User, o.value.Status)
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

// The index lists each thread under its user, and under the empty name for
// everybody. A key is the name, the time of the last update and the id; its
// body is the flow and the status.

const timeSize = 8

func indexPrefix(user string) string { return nskey.Key([]string{user}) }

func indexKeys(t *store.Thread) (keys [][]byte) {
	for _, user := range slices.Compact([]string{"", t.User}) {
		key := binary.BigEndian.AppendUint64([]byte(indexPrefix(user)), uint64(t.UpdatedAt.UnixMicro())^1<<63)
		keys = append(keys, append(key, t.ID...))
	}
	return keys
}

func indexedID(key []byte) string {
	_, rest, _ := bytes.Cut(key, []byte(nskey.Key(nil)))
	return string(rest[min(timeSize, len(rest)):])
}

// reindex moves a thread's entries from where its old header had them.
func reindex(recent *tree, old, t *store.Thread) error {
	if old.Revision > 0 && old.UpdatedAt.Equal(t.UpdatedAt) && old.User == t.User && old.Flow == t.Flow && old.Status == t.Status {
		return nil
	}
	if err := unindex(recent, old); err != nil {
		return err
	}
	var body wire.Writer
	body.Text(t.Flow)
	body.Text(t.Status)
	for _, key := range indexKeys(t) {
		if err := recent.put(key, body); err != nil {
			return err
		}
	}
	return nil
}

func unindex(recent *tree, t *store.Thread) error {
	if t.Revision == 0 {
		return nil
	}
	return recent.removeKeys(indexKeys(t))
}

func searchIndex(recent *tree, filter store.Filter, limit int) ([]string, error) {
	var ids []string
	within := withPrefix(indexPrefix(filter.User))
	within.reverse = true
	for found, err := range recent.rows(within) {
		if err != nil {
			return nil, err
		}
		r := wire.NewReader(string(found.data))
		if rules.Matches(filter, r.Text(), filter.User, r.Text()) {
			if ids = append(ids, indexedID(found.key)); len(ids) == limit {
				break
			}
		}
	}
	return ids, nil
}

func unindexByID(recent *tree, id string) error {
	var keys [][]byte
	for r, err := range recent.entries(span{}) {
		if err == nil && indexedID(r.key) == id {
			keys = append(keys, r.key)
		}
	}
	return recent.removeKeys(keys)
}

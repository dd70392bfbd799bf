package bolt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
	"github.com/graphrun/graphrun/internal/nskey"
	"github.com/graphrun/graphrun/internal/wire"
)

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

const (
	firstIDs = 512 // what List looks up before it knows that the caller wants more
	pageSize = 64  // what a listing reads in one transaction
)

// List implements store.Threads. If the caller reads past the first ids, it
// takes all ids afresh in one transaction: going on from the last one would
// miss a thread that has been updated since.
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
	err = db.view(ctx, func(top *tree) error {
		err := cmp.Or(top.damaged(top.tx.head.Fault), inBucket(recentBucket, func(recent *tree) (err error) {
			ids, err = searchIndex(recent, filter, limit)
			return err
		})(top))
		if err != nil {
			ids = salvageIDs(top)
		}
		return err
	})
	return ids, err
}

func searchIndex(recent *tree, filter store.Filter, limit int) ([]string, error) {
	var ids []string
	within := beginning(indexPrefix(filter.User))
	within.reverse = true
	for found, err := range recent.rows(within) {
		if err != nil {
			return nil, err
		}
		r := wire.NewReader(string(found.data))
		if filter.Matches(&store.Thread{Flow: r.Text(), Status: r.Text(), User: filter.User}) {
			if ids = append(ids, indexedID(found.key)); len(ids) == limit {
				break
			}
		}
	}
	return ids, nil
}

func (db *DB) yieldThreads(ctx context.Context, ids []string, filter store.Filter, yield func(store.Thread, error) bool) bool {
	for page := range slices.Chunk(ids, pageSize) {
		var found []outcome[store.Thread]
		err := db.viewBucket(ctx, threadsBucket, func(threads *tree) error {
			for _, id := range page {
				t, err := loadThread(threads, id)
				if !absent(err) && (err != nil || filter.Matches(&t.Thread)) {
					found = append(found, outcome[store.Thread]{t.Thread, err})
				}
			}
			return nil
		})
		if !yieldAll(found, err, yield) {
			return false
		}
	}
	return true
}

// An outcome is read inside a transaction, to be yielded after it.
type outcome[T any] struct {
	value T
	err   error
}

// yieldAll yields outcomes and then the transaction's error, and reports whether to go on.
func yieldAll[T any](outcomes []outcome[T], err error, yield func(T, error) bool) bool {
	for _, o := range outcomes {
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
func salvageIDs(top *tree) []string {
	updated := map[string]int64{}
	if recent, err := top.require([]byte(recentBucket)); err == nil {
		recent.path.Walk(soundKeys{recent.sum, func(key []byte) { updated[indexedID(key)] = 0 }})
	}
	if threads, err := top.require([]byte(threadsBucket)); err == nil {
		threads.path.Walk(soundKeys{threads.sum, func(key []byte) { updated[threadID(key)] = 0 }})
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

// soundKeys visits the keys of one bucket that pass their checksums.
type soundKeys struct {
	sum   checksum
	found func(key []byte)
}

func (s soundKeys) Visit(e pages.Entry) pages.Visitor {
	if s.sum.checkKey(e) == nil {
		s.found(e.Key)
	}
	return nil
}

func (soundKeys) Fault(error) {}

package bolt

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

func encodeEntry(e *store.Entry) []byte {
	var w wire.Writer
	w.Text(e.Owner)
	w.Time(e.ExpiresAt)
	w.Bytes(e.Body)
	return w
}

// decodeEntry takes a row and its error, as tree.rows yields them.
func decodeEntry(cache *tree, found row, err error) (store.Entry, error) {
	if err != nil {
		return store.Entry{}, err
	}
	r := wire.NewReader(string(found.data))
	entry := store.Entry{Key: found.name(), Owner: r.Text(), ExpiresAt: r.Time(), Body: []byte(r.Text())}
	return entry, cache.damaged(r.Close())
}

// Cached implements store.Cache.
func (db *DB) Cached(ctx context.Context, key string) (entry store.Entry, err error) {
	err = db.viewBucket(ctx, cacheBucket, func(cache *tree) error {
		data, err := cache.get(rowKey(key))
		entry, err = decodeEntry(cache, row{rowKey(key), data}, err)
		return err
	})
	return entry, err
}

// PutCached implements store.Cache.
func (db *DB) PutCached(ctx context.Context, entries ...store.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	rows := make([]store.Record, len(entries))
	for i := range entries {
		if err := rules.CheckKey(entries[i].Key, entries[i].Owner); err != nil {
			return err
		}
		rows[i] = store.Record{Key: entries[i].Key, Body: encodeEntry(&entries[i])}
	}
	rows = sortedByKey(rows)
	return db.update(ctx, func(root *tree) error { return root.putRows([]byte(cacheBucket), rows) })
}

// ListCached implements store.Cache.
func (db *DB) ListCached(ctx context.Context) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		for from := rowKey(""); from != nil; {
			var page []result[store.Entry]
			rest := span{from: from}
			from = nil
			err := db.viewBucket(ctx, cacheBucket, func(cache *tree) error {
				for found, err := range cache.rows(rest) {
					if len(page) >= pageSize && err == nil {
						from = slices.Clone(found.key)
						break
					}
					entry, err := decodeEntry(cache, found, err)
					page = append(page, result[store.Entry]{entry, err})
				}
				return nil
			})
			if !yieldAll(page, err, yield) {
				return
			}
		}
	}
}

// SweepCache implements store.Cache.
func (db *DB) SweepCache(ctx context.Context, now time.Time) (int, error) {
	return db.removeEntries(ctx, func(e *store.Entry) bool { return e.ExpiresAt.Before(now) })
}

// removeEntries also removes the entries whose bodies are damaged, as a cache can do without them.
func (db *DB) removeEntries(ctx context.Context, unwanted func(*store.Entry) bool) (removed int, err error) {
	var from []byte
	err = pace.Repeat(ctx, func() (done bool, err error) {
		var keys [][]byte
		var next []byte
		err = db.updateExisting(ctx, inBucket(cacheBucket, func(cache *tree) error {
			keys, next = nil, nil
			budget := cache.tx.sharedBudget()
			for found, err := range cache.entries(span{from: from}) {
				if err != nil {
					return err
				}
				if budget.Exhausted() {
					next = slices.Clone(found.key)
					break
				}
				found.data, err = cache.body(found.key, found.data)
				budget.Spend(pace.Cost(pace.Read, len(found.data)))
				if entry, err := decodeEntry(cache, found, err); err != nil || unwanted(&entry) {
					keys = append(keys, found.key)
					budget.Spend(pace.Remove)
				}
			}
			return cache.removeKeys(keys)
		}))
		if err == nil {
			removed, from = removed+len(keys), next
		}
		return next == nil, err
	})
	return removed, err
}

package bolt

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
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
func (db *DB) SweepCache(ctx context.Context, now time.Time) (swept int, err error) {
	if db.missing() {
		return 0, nil
	}
	err = db.update(ctx, inBucket(cacheBucket, func(cache *tree) (err error) {
		swept, err = removeEntries(cache, func(e *store.Entry) bool { return e.ExpiresAt.Before(now) })
		return err
	}))
	if err != nil {
		return 0, err
	}
	return swept, nil
}

// removeEntries also removes the entries whose bodies are damaged, as a cache can do without them.
func removeEntries(cache *tree, unwanted func(*store.Entry) bool) (int, error) {
	var keys [][]byte
	for found, err := range cache.entries(span{}) {
		if err != nil {
			return 0, err
		}
		found.data, err = cache.body(found.key, found.data)
		if entry, err := decodeEntry(cache, found, err); err != nil || unwanted(&entry) {
			keys = append(keys, found.key)
		}
	}
	return len(keys), cache.removeKeys(keys)
}

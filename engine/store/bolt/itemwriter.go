package bolt

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

// UpdateItems implements store.Memories.
func (db *DB) UpdateItems(ctx context.Context, update func(store.ItemWriter) error) error {
	// update may run on another writer's goroutine, but its panic belongs on this one.
	var panicked any
	err := db.update(ctx, inBucket(itemsBucket, func(t *tree) (err error) {
		defer func() {
			if cause := recover(); isFault(cause) {
				panic(cause)
			} else if cause != nil {
				panicked, err = cause, errAbandoned
			}
		}()
		w := &itemWriter{items: items{tree: t}}
		if err := update(w); err != nil {
			return err
		}
		return w.flush()
	}))
	if panicked != nil {
		panic(panicked)
	}
	return err
}

// An itemWriter buffers puts until a read needs them, so that it can write them in order.
type itemWriter struct {
	items
	pending map[string]map[string]store.Item // by table name and key
	err     error                            // a change that failed halfway fails the transaction
}

func (w *itemWriter) Put(ns store.Namespace, item store.Item) error {
	if err := rules.CheckItem(ns, item.Key, item.Owner); err != nil {
		return err
	}
	name := string(itemsName(ns, item.Table))
	if w.pending == nil {
		w.pending = map[string]map[string]store.Item{}
	}
	if w.pending[name] == nil {
		w.pending[name] = map[string]store.Item{}
	}
	item.Body, item.Vector = bytes.Clone(item.Body), append([]float32(nil), item.Vector...)
	w.pending[name][item.Key] = item
	return nil
}

func (w *itemWriter) Drop(ns store.Namespace, r store.Range) error {
	name := itemsName(ns, r.Table)
	if r.To == r.From+"\x00" {
		delete(w.pending[string(name)], r.From)
	} else if err := w.flushTable(name); err != nil {
		return err
	}
	return w.change(name, func() error {
		_, err := w.tree.dropRows(name, r)
		if err == nil {
			_, err = w.tree.dropRows(vectorsName(name), r)
		}
		return err
	})
}

// change runs apply, which may replace the trees of the table under name.
func (w *itemWriter) change(name []byte, apply func() error) error {
	if w.err == nil {
		delete(w.open, string(name))
		delete(w.open, string(vectorsName(name)))
		w.tree.ownedBy(Damage{Namespace: nskey.Parse(string(name))})
		w.err = apply()
	}
	return w.err
}

func (w *itemWriter) flush() error {
	for _, name := range slices.Sorted(maps.Keys(w.pending)) {
		if err := w.flushTable([]byte(name)); err != nil {
			return err
		}
	}
	return w.err
}

func (w *itemWriter) flushTable(name []byte) error {
	pending := w.pending[string(name)]
	delete(w.pending, string(name))
	if len(pending) == 0 {
		return w.err
	}
	var rows, vectors []store.Record
	var withoutVector []string
	for _, key := range slices.Sorted(maps.Keys(pending)) {
		item := pending[key]
		rows = append(rows, store.Record{Key: key, Body: encodeItem(&item)})
		if item.Vector == nil {
			withoutVector = append(withoutVector, key)
		} else {
			vectors = append(vectors, store.Record{Key: key, Body: vector.AppendBytes(vectorPrefix(item.Model), item.Vector)})
		}
	}
	return w.change(name, func() error {
		err := w.tree.putRows(name, rows)
		if err == nil && vectors != nil {
			err = w.tree.putRows(vectorsName(name), vectors)
		}
		return errors.Join(err, w.dropVectors(vectorsName(name), withoutVector))
	})
}

func (w *itemWriter) dropVectors(name []byte, keys []string) error {
	for _, key := range keys {
		if left, err := w.tree.dropRows(name, store.Only(0, key)); !left || err != nil {
			return err
		}
	}
	return nil
}

func (w *itemWriter) Get(ns store.Namespace, table store.Table, key string) (store.Item, error) {
	if item, found := w.pending[string(itemsName(ns, table))][key]; found {
		item.Vector = slices.Clone(item.Vector)
		return item, nil
	}
	return w.items.Get(ns, table, key)
}

func (w *itemWriter) Tables(ns store.Namespace) ([]store.Table, error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	return w.items.Tables(ns)
}

func (w *itemWriter) Nearest(ns store.Namespace, table store.Table, model string, query []float32, limit int) ([]store.Neighbour, error) {
	if err := w.flushTable(itemsName(ns, table)); err != nil {
		return nil, err
	}
	return w.items.Nearest(ns, table, model, query, limit)
}

// Namespaces and Scan flush everything, because a read in the loop's body must not write.

func (w *itemWriter) Namespaces(prefix store.Namespace) iter.Seq2[store.Namespace, error] {
	return afterFlush(w.flush, w.items.Namespaces(prefix))
}

func (w *itemWriter) Scan(ns store.Namespace, r store.Range) iter.Seq2[store.Item, error] {
	return afterFlush(w.flush, w.items.Scan(ns, r))
}

func afterFlush[T any](prepare func() error, seq iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := prepare(); err != nil {
			yield(*new(T), err)
			return
		}
		seq(yield)
	}
}

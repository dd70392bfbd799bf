package bolt

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/vector"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A table of a namespace is a tree of items, and beside it a tree of their
// vectors, so that neither a scan nor a search reads what it does not need.

func itemsName(ns store.Namespace, table store.Table) []byte {
	return append([]byte(nskey.Key(ns)), byte(table))
}

func vectorsName(itemsName []byte) []byte { return append(slices.Clip(itemsName), 'v') }

func encodeItem(item *store.Item) []byte {
	w := make(wire.Writer, 0, len(item.Owner)+len(item.Model)+len(item.Body)+8)
	w.Text(item.Owner)
	w.Text(item.Model)
	w.Bool(len(item.Vector) > 0)
	w.Bytes(item.Body)
	return w
}

func decodeItem(table store.Table, key string, data []byte) (item store.Item, hasVector bool, err error) {
	r := wire.NewReader(string(data))
	item = store.Item{Table: table, Key: key, Owner: r.Text(), Model: r.Text()}
	hasVector = r.Bool()
	item.Body = data[len(data)-len(r.Text()):]
	return item, hasVector, r.Close()
}

// vectorPrefix is what a model's stored vectors begin with.
func vectorPrefix(model string) []byte {
	var w wire.Writer
	w.Text(model)
	return w
}

// ReadItems implements store.Memories.
func (db *DB) ReadItems(ctx context.Context, read func(store.Items) error) error {
	return db.viewBucket(ctx, itemsBucket, func(t *tree) error { return read(&items{tree: t}) })
}

// items is a transaction on long-term memory. It buffers puts until a read needs them, so that it can
// write them in order. Namespaces and Scan flush every table, because a read in the loop's body must not write.
type items struct {
	tree    *tree
	open    map[string]*tree                 // the tables read so far
	pending map[string]map[string]store.Item // by table name and key
	shrunk  map[string]bool                  // the tables that may have lost their last item
	err     error                            // a change that failed halfway fails the transaction
}

// table returns the tree under name, or nil.
func (m *items) table(ns store.Namespace, name []byte) (*tree, error) {
	if t := m.open[string(name)]; t != nil || m.err != nil {
		return t, m.err
	}
	t, err := m.tree.ownedBy(Damage{Namespace: ns}).child(name)
	if m.open == nil {
		m.open = map[string]*tree{}
	}
	m.open[string(name)] = t
	return t, err
}

func (m *items) Namespaces(prefix, after store.Namespace) iter.Seq2[store.Namespace, error] {
	return func(yield func(store.Namespace, error) bool) {
		if m.settle(); m.err != nil {
			yield(nil, m.err)
			return
		}
		var last store.Namespace
		within := withPrefix(nskey.Prefix(prefix))
		within.from = []byte(nskey.Start(prefix, after))
		for r, err := range m.tree.ownedBy(Damage{}).entries(within) {
			var ns store.Namespace
			if err == nil {
				if ns = nskey.Parse(string(r.key)); slices.Equal(ns, last) {
					continue
				}
				last = slices.Clone(ns)
			}
			if !yield(ns, err) {
				return
			}
		}
	}
}

func (m *items) Tables(ns store.Namespace) ([]store.Table, error) {
	if m.settle(); m.err != nil {
		return nil, m.err
	}
	var tables []store.Table
	key := nskey.Key(ns)
	for r, err := range m.tree.ownedBy(Damage{Namespace: ns}).entries(withPrefix(key)) {
		if err != nil {
			return nil, err
		}
		tables = append(tables, store.Table(r.key[len(key)]))
	}
	return slices.Compact(tables), nil
}

func (m *items) get(ns store.Namespace, name []byte, key string) ([]byte, error) {
	table, err := m.table(ns, name)
	if err != nil {
		return nil, err
	}
	return table.get(rowKey(key))
}

func (m *items) Get(ns store.Namespace, table store.Table, key string) (store.Item, error) {
	name := itemsName(ns, table)
	if item, found := m.pending[string(name)][key]; found {
		item.Vector = slices.Clone(item.Vector)
		return item, nil
	}
	data, err := m.get(ns, name, key)
	if err != nil {
		return store.Item{}, err
	}
	item, hasVector, err := decodeItem(table, key, data)
	if err != nil || !hasVector {
		return item, m.tree.damaged(err)
	}
	data, err = m.get(ns, vectorsName(name), key)
	if isNotFound(err) {
		err = m.tree.ownedBy(Damage{Namespace: ns}).damaged(errors.New("a vector is missing"))
	}
	if err != nil {
		return store.Item{}, err
	}
	item.Vector = vector.AppendFloats(nil, data[min(len(vectorPrefix(item.Model)), len(data)):])
	return item, nil
}

func (m *items) Scan(ns store.Namespace, r store.Range) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		m.flush()
		table, err := m.table(ns, itemsName(ns, r.Table))
		if err != nil {
			yield(store.Item{}, err)
			return
		}
		for found, err := range table.rows(rowSpan(r)) {
			var item store.Item
			if err == nil {
				item, _, err = decodeItem(r.Table, found.name(), found.data)
				err = table.damaged(err)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func (m *items) Nearest(ns store.Namespace, table store.Table, model string, query []float32, limit int) ([]store.Neighbour, error) {
	name := itemsName(ns, table)
	m.flushTable(name)
	vectors, err := m.table(ns, vectorsName(name))
	if err != nil {
		return nil, err
	}
	best := vector.NewRanking[store.Neighbour](limit)
	prefix := string(vectorPrefix(model))
	aligned := make([]float32, len(query))
	for found, err := range vectors.rows(span{}) {
		if err != nil {
			return nil, err
		}
		if len(found.data) != len(prefix)+4*len(query) || string(found.data[:len(prefix)]) != prefix {
			continue
		}
		aligned = vector.AppendFloats(aligned[:0], found.data[len(prefix):])
		if score := vector.Dot(query, aligned); best.Admits(score) {
			best.Add(score, store.Neighbour{Key: found.name(), Similarity: float64(score)})
		}
	}
	return best.Sorted(), nil
}

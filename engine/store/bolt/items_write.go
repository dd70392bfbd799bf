package bolt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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
	err := db.updateAndPurge(ctx, inBucket(itemsBucket, func(t *tree) (err error) {
		defer func() {
			if cause := recover(); isFault(cause) {
				panic(cause)
			} else if cause != nil {
				panicked, err = cause, errAbandoned
			}
		}()
		m := &items{tree: t}
		if err := update(m); err != nil {
			return err
		}
		m.settle()
		return m.err
	}))
	if panicked != nil {
		panic(panicked)
	}
	return err
}

func (m *items) Put(ns store.Namespace, item store.Item) error {
	if err := rules.CheckItem(ns, item.Key, item.Owner); err != nil {
		return err
	}
	name := string(itemsName(ns, item.Table))
	if m.pending == nil {
		m.pending = map[string]map[string]store.Item{}
	}
	if m.pending[name] == nil {
		m.pending[name] = map[string]store.Item{}
	}
	item.Body, item.Vector = bytes.Clone(item.Body), append([]float32(nil), item.Vector...)
	m.pending[name][item.Key] = item
	return nil
}

func (m *items) Drop(ns store.Namespace, r store.Range) error {
	name := itemsName(ns, r.Table)
	if r.To == r.From+"\x00" {
		delete(m.pending[string(name)], r.From)
	} else {
		m.flushTable(name)
	}
	m.change(name, func() error {
		return cmp.Or(m.drop(name, r), m.drop(vectorsName(name), r))
	})
	return m.err
}

func (m *items) drop(name []byte, r store.Range) error {
	if r.From == "" && r.To == "" {
		return m.tree.discard(name)
	}
	table, err := m.tree.child(name)
	if table == nil {
		return err
	}
	if r.To != r.From+"\x00" && table.isLargeAndWithin(rowSpan(r)) {
		return m.tree.discard(name)
	}
	if m.shrunk == nil {
		m.shrunk = map[string]bool{}
	}
	m.shrunk[string(name)] = true
	return table.removeRows(r)
}

// settle writes what is buffered, and removes the tables that are left empty.
func (m *items) settle() {
	m.flush()
	for name := range m.shrunk {
		m.change([]byte(name), func() error {
			_, err := m.tree.removeIfEmpty([]byte(name))
			return err
		})
	}
	clear(m.shrunk)
}

// change runs apply, which may replace the trees of the table under name.
func (m *items) change(name []byte, apply func() error) {
	if m.err == nil {
		delete(m.open, string(name))
		delete(m.open, string(vectorsName(name)))
		m.tree.ownedBy(Damage{Namespace: nskey.Parse(string(name))})
		m.err = apply()
	}
}

func (m *items) flush() {
	if len(m.pending) == 0 {
		return // so that a read allocates nothing here
	}
	for _, name := range slices.Sorted(maps.Keys(m.pending)) {
		m.flushTable([]byte(name))
	}
}

func (m *items) flushTable(name []byte) {
	pending := m.pending[string(name)]
	delete(m.pending, string(name))
	if len(pending) == 0 {
		return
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
	m.change(name, func() error {
		err := m.tree.putRows(name, rows)
		if err == nil && vectors != nil {
			err = m.tree.putRows(vectorsName(name), vectors)
		}
		return errors.Join(err, m.dropVectors(vectorsName(name), withoutVector))
	})
}

func (m *items) dropVectors(name []byte, keys []string) error {
	if vectors, err := m.tree.child(name); vectors == nil {
		return err
	}
	for _, key := range keys {
		if err := m.drop(name, store.Only(0, key)); err != nil {
			return err
		}
	}
	return nil
}

package store

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/storage/vector"
)

func (m *inMemory) ReadItems(ctx context.Context, read func(Items) error) error {
	return m.view(ctx, func() error { return read(memoryItems{m.items}) })
}

func (m *inMemory) UpdateItems(ctx context.Context, update func(ItemWriter) error) error {
	return m.update(ctx, func() error {
		draft := m.items.Copy() // copies on write, so it costs only what changes
		if err := update(memoryItems{draft}); err != nil {
			return err
		}
		m.items = draft
		return nil
	})
}

// memoryItems keeps every item under its namespace, table and key.
type memoryItems struct{ tree *btree.Map[string, *Item] }

func itemKey(ns Namespace, table Table, key string) string {
	return nskey.Key(ns) + string([]byte{byte(table)}) + key
}

func itemBounds(ns Namespace, r Range) (from, to string) {
	switch {
	case r.To != "":
		to = itemKey(ns, r.Table, r.To)
	case r.Table+1 != 0:
		to = itemKey(ns, r.Table+1, "")
	default:
		to = nskey.Next(ns)
	}
	return itemKey(ns, r.Table, r.From), to
}

// first returns the first item from one key up to another, or nil.
func (m memoryItems) first(from, to string) (string, *Item) {
	for key, item := range between(m.tree, from, to, false) {
		return key, item
	}
	return "", nil
}

func (m memoryItems) Namespaces(prefix, after Namespace) iter.Seq2[Namespace, error] {
	return func(yield func(Namespace, error) bool) {
		start := nskey.Prefix(prefix)
		for key, item := m.first(nskey.Start(prefix, after), ""); item != nil && strings.HasPrefix(key, start); {
			ns := nskey.Parse(key)
			key, item = m.first(nskey.Next(ns), "")
			if !yield(ns, nil) {
				return
			}
		}
	}
}

func (m memoryItems) Tables(ns Namespace) ([]Table, error) {
	var tables []Table
	for _, item := m.first(nskey.Key(ns), nskey.Next(ns)); item != nil; {
		tables = append(tables, item.Table)
		_, after := itemBounds(ns, Range{Table: item.Table})
		_, item = m.first(after, nskey.Next(ns))
	}
	return tables, nil
}

func (m memoryItems) Get(ns Namespace, table Table, key string) (Item, error) {
	stored, found := m.tree.Get(itemKey(ns, table, key))
	if !found {
		return Item{}, ErrNotFound
	}
	item := *stored
	item.Vector = slices.Clone(item.Vector)
	return item, nil
}

func (m memoryItems) Scan(ns Namespace, r Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		from, to := itemBounds(ns, r)
		for _, stored := range between(m.tree, from, to, r.Reverse) {
			item := *stored
			item.Vector = nil
			if !yield(item, nil) {
				return
			}
		}
	}
}

func (m memoryItems) Nearest(ns Namespace, table Table, model string, query []float32, limit int) ([]Neighbour, error) {
	best := vector.NewRanking[Neighbour](limit)
	from, to := itemBounds(ns, Range{Table: table})
	for _, item := range between(m.tree, from, to, false) {
		if item.Vector == nil || item.Model != model || len(item.Vector) != len(query) {
			continue
		}
		score := vector.Dot(query, item.Vector)
		best.Add(score, Neighbour{Key: item.Key, Similarity: float64(score)})
	}
	return best.Sorted(), nil
}

func (m memoryItems) Put(ns Namespace, item Item) error {
	if err := rules.CheckItem(ns, item.Key, item.Owner); err != nil {
		return err
	}
	item.Body, item.Vector = bytes.Clone(item.Body), append([]float32(nil), item.Vector...)
	m.tree.Set(itemKey(ns, item.Table, item.Key), &item)
	return nil
}

func (m memoryItems) Drop(ns Namespace, r Range) error {
	from, to := itemBounds(ns, r)
	deleteBetween(m.tree, from, to)
	return nil
}

package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
)

// A model is what two tables should hold, and the source of random changes to them.
type model struct {
	*rand.Rand
	tables [2]map[string]store.Item
}

func newModel() *model {
	return &model{Rand: rand.New(rand.NewPCG(1, 2)), tables: [2]map[string]store.Item{{}, {}}} //nolint:gosec // a test must repeat
}

func (m *model) key() string { return fmt.Sprintf("%03d", m.IntN(600)) }

func (m *model) table() store.Table { return []store.Table{0, 1}[m.IntN(2)] }

func (m *model) anyRange() store.Range {
	r := store.Range{Table: m.table(), Reverse: m.IntN(2) == 0}
	if m.IntN(5) == 0 {
		return store.Only(r.Table, m.key())
	}
	if m.IntN(4) > 0 {
		r.From = m.key()
	}
	if m.IntN(4) > 0 {
		r.To = m.key()
	}
	return r
}

func (m *model) within(r store.Range) (items []store.Item) {
	for _, key := range slices.Sorted(maps.Keys(m.tables[r.Table])) {
		if key >= r.From && (r.To == "" || key < r.To) {
			items = append(items, m.tables[r.Table][key])
		}
	}
	if r.Reverse {
		slices.Reverse(items)
	}
	return items
}

func (m *model) drop() store.Range {
	r := m.anyRange()
	for _, item := range m.within(r) {
		delete(m.tables[r.Table], item.Key)
	}
	return r
}

func (m *model) put() store.Item {
	size := m.IntN(60)
	if m.IntN(50) == 0 {
		size = m.IntN(20_000)
	}
	item := store.Item{Table: m.table(), Key: m.key(), Body: []byte(strings.Repeat(m.key(), size))}
	if m.IntN(2) == 0 {
		item.Model, item.Vector = "m", []float32{m.Float32()}
	}
	m.tables[item.Table][item.Key] = item
	return item
}

func randomRecords(t *testing.T, s store.Store) {
	m := newModel()
	for revision := range 100 {
		c := store.Commit{Thread: store.Thread{ID: "a", Revision: revision}}
		for range m.IntN(3) {
			c.Drop = append(c.Drop, m.drop())
		}
		for range m.IntN(3) * m.IntN(150) {
			item := m.put()
			c.Put = append(c.Put, store.Record{Table: item.Table, Key: item.Key, Body: item.Body})
		}
		Must(t, Commit(t, s, c))
		Must(t, s.Read(t.Context(), "a", func(_ store.Thread, records store.Records) error {
			for range 4 {
				m.compareRecords(t, records)
			}
			return nil
		}))
	}
}

func (m *model) compareRecords(t *testing.T, records store.Records) {
	r := m.anyRange()
	want, got := m.within(r), Collect(t, records.Scan(r))
	if !slices.EqualFunc(want, got, func(a store.Item, b store.Record) bool { return a.Key == b.Key && bytes.Equal(a.Body, b.Body) }) {
		t.Fatalf("%+v: got %d records that differ from the %d written", r, len(got), len(want))
	}
	body, err := records.Get(r.Table, r.From)
	item, exists := m.tables[r.Table][r.From]
	Equal(t, !exists, errors.Is(err, store.ErrNotFound))
	Equal(t, item.Body, body)
	tables, err := records.Tables()
	Must(t, err)
	Equal(t, len(m.tables[r.Table]) > 0, slices.Contains(tables, r.Table))
}

func randomItems(t *testing.T, s store.Store) {
	m, ns := newModel(), store.Namespace{"n"}
	for range 60 {
		Must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) error {
			for range 4 {
				for range m.IntN(2) * m.IntN(200) {
					Must(t, w.Put(ns, m.put()))
				}
				if m.IntN(2) == 0 {
					Must(t, w.Drop(ns, m.drop()))
				}
				m.compareItems(t, w, ns)
			}
			return nil
		}))
		Must(t, s.ReadItems(t.Context(), func(items store.Items) error {
			m.compareItems(t, items, ns)
			return nil
		}))
	}
}

func (m *model) compareItems(t *testing.T, items store.Items, ns store.Namespace) {
	r := m.anyRange()
	item, err := items.Get(ns, r.Table, r.From)
	stored, exists := m.tables[r.Table][r.From]
	Equal(t, !exists, errors.Is(err, store.ErrNotFound))
	Equal(t, stored, item)

	withVector := slices.DeleteFunc(m.within(store.Range{Table: r.Table}), func(item store.Item) bool { return item.Vector == nil })
	neighbours, err := items.Nearest(ns, r.Table, "m", []float32{1}, 1000)
	Must(t, err)
	Equal(t, len(withVector), len(neighbours))

	want, got := m.within(r), Collect(t, items.Scan(ns, r))
	if !slices.EqualFunc(want, got, func(a, b store.Item) bool {
		return a.Key == b.Key && a.Model == b.Model && bytes.Equal(a.Body, b.Body) && b.Vector == nil
	}) {
		t.Fatalf("%+v: got %d items that differ from the %d written", r, len(got), len(want))
	}
}

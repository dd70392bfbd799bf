package storetest

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
)

func put(t *testing.T, s store.Store, ns store.Namespace, items ...store.Item) {
	t.Helper()
	Must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) (err error) {
		for _, item := range items {
			err = errors.Join(err, w.Put(ns, item))
		}
		return err
	}))
}

func scan(t *testing.T, s store.Store, ns store.Namespace) (found []store.Item) {
	t.Helper()
	Must(t, s.ReadItems(t.Context(), func(items store.Items) error {
		for _, item := range Collect(t, items.Scan(ns, store.Range{})) {
			item.Body = bytes.Clone(item.Body)
			found = append(found, item)
		}
		return nil
	}))
	return found
}

func listNamespaces(t *testing.T, s store.Store, prefix store.Namespace) (found []store.Namespace) {
	t.Helper()
	Must(t, s.ReadItems(t.Context(), func(items store.Items) error {
		found = Collect(t, items.Namespaces(prefix, nil))
		return nil
	}))
	return found
}

func namespaces(t *testing.T, s store.Store) {
	var all []store.Namespace
	for _, first := range awkward() {
		all = append(all, store.Namespace{first}, store.Namespace{first, ""}, store.Namespace{first, "", "\x00"}, store.Namespace{first, "b"})
	}
	for i, ns := range slices.Backward(all) {
		put(t, s, ns, store.Item{Key: strconv.Itoa(i)}, store.Item{Table: 255, Vector: []float32{1}})
	}
	Equal(t, all, listNamespaces(t, s, nil))
	Must(t, s.ReadItems(t.Context(), func(items store.Items) error {
		Equal(t, all[2:], Collect(t, items.Namespaces(nil, all[1])))
		Equal(t, all[1:4], Collect(t, items.Namespaces(all[0], all[0])))
		return nil
	}))
	for i, ns := range all {
		Equal(t, []store.Item{{Key: strconv.Itoa(i)}}, scan(t, s, ns))
		Equal(t, all[i:i+[]int{4, 2, 1, 1}[i%4]], listNamespaces(t, s, ns))
	}
	Must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) error {
		tables, err := w.Tables(all[0])
		Equal(t, []store.Table{0, 255}, tables)
		return errors.Join(err, w.Drop(all[0], store.Only(0, "0")), w.Drop(all[0], store.Range{Table: 255}))
	}))
	Equal(t, all[1:], listNamespaces(t, s, nil))
}

func failedUpdate(t *testing.T, s store.Store) {
	ns, refusal := store.Namespace{"n"}, errors.New("refused")
	put(t, s, ns, store.Item{Key: "kept"})
	spoil := func(w store.ItemWriter) error {
		return errors.Join(w.Drop(ns, store.Range{}), w.Put(ns, store.Item{Key: "lost"}), refusal)
	}
	Is(t, refusal, s.UpdateItems(t.Context(), spoil))
	func() {
		defer func() {
			err, _ := recover().(error)
			Is(t, refusal, err)
		}()
		Must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) error { panic(spoil(w)) }))
	}()
	Equal(t, []store.Item{{Key: "kept"}}, scan(t, s, ns))
}

func nearest(t *testing.T, s store.Store) {
	ns := store.Namespace{"n"}
	put(t, s, append(ns, "beneath"), store.Item{Key: "elsewhere", Model: "m", Vector: []float32{1, 0}})
	put(t, s, ns,
		store.Item{Key: "tie 2", Model: "m", Vector: []float32{0, 1}},
		store.Item{Key: "tie 1", Model: "m", Vector: []float32{0, -1}},
		store.Item{Key: "same", Model: "m", Vector: []float32{1, 0}},
		store.Item{Key: "opposite", Model: "m", Vector: []float32{-1, 0}},
		store.Item{Key: "replaced", Model: "m", Vector: []float32{1, 0}},
		store.Item{Key: "other model", Model: "n", Vector: []float32{1, 0}},
		store.Item{Key: "other size", Model: "m", Vector: []float32{1, 0, 0}},
		store.Item{Key: "other table", Table: 1, Model: "m", Vector: []float32{1, 0}},
	)
	put(t, s, ns, store.Item{Key: "replaced", Model: "m"})
	want := []store.Neighbour{{Key: "same", Similarity: 1}, {Key: "tie 1"}, {Key: "tie 2"}, {Key: "opposite", Similarity: -1}}
	Must(t, s.ReadItems(t.Context(), func(items store.Items) error {
		for limit := range 6 {
			got, err := items.Nearest(ns, 0, "m", []float32{1, 0}, limit)
			Must(t, err)
			Equal(t, want[:min(limit, len(want))], got)
		}
		return nil
	}))
}

func cache(t *testing.T, s store.Store) {
	var entries []store.Entry
	for i := range 150 {
		entries = append(entries, store.Entry{Key: "\x00" + strconv.Itoa(100+i), Owner: "u", Body: []byte{byte(i)}, ExpiresAt: at(i)})
	}
	Must(t, s.PutCached(t.Context(), store.Entry{Key: entries[3].Key, Body: make([]byte, 100_000)}))
	Must(t, s.PutCached(t.Context(), entries...))
	Equal(t, entries, Collect(t, s.ListCached(t.Context())))
	got, err := s.Cached(t.Context(), entries[3].Key)
	Must(t, err)
	Equal(t, entries[3], got)
	swept, err := s.SweepCache(t.Context(), at(100))
	Must(t, err)
	Equal(t, 100, swept)
	Equal(t, entries[100:], Collect(t, s.ListCached(t.Context())))
}

func erase(t *testing.T, s store.Store) {
	shared := store.Namespace{"shared"}
	for _, user := range []string{"an", "ann", "anna"} {
		Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: user, User: user}, Put: []store.Record{record(1, "k", user)}}))
		Must(t, s.PutCached(t.Context(), store.Entry{Key: user, Owner: user}))
		put(t, s, store.Namespace{user}, store.Item{Table: 9, Owner: user, Vector: []float32{1}})
		put(t, s, shared, store.Item{Key: user, Owner: user})
	}
	Must(t, s.Erase(t.Context(), "ann"))
	Equal(t, []string{"anna", "an"}, listIDs(t, s, store.Filter{}))
	Equal(t, []store.Entry{{Key: "an", Owner: "an"}, {Key: "anna", Owner: "anna"}}, Collect(t, s.ListCached(t.Context())))
	Equal(t, []store.Namespace{{"an"}, {"anna"}, shared}, listNamespaces(t, s, nil))
	Equal(t, []store.Item{{Key: "an", Owner: "an"}, {Key: "anna", Owner: "anna"}}, scan(t, s, shared))
}

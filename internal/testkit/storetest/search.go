package storetest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/labels"
	"github.com/graphrun/graphrun/internal/storage/pace"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// Body returns the body of a thread that has metadata and has used no model.
func Body(metadata map[string]any) []byte {
	encoded := codec.Encode(nil, metadata)
	w := wire.Writer{0, 0, 0}
	w.Bytes(encoded)
	return w
}

// Labelled returns the labels of one entry of metadata.
func Labelled(key string, v any) []string { return labels.OfMetadata(map[string]any{key: v}) }

// CommitAll commits the headers of different threads, all at once.
func CommitAll(t *testing.T, s store.Store, threads []store.Thread) {
	var writers sync.WaitGroup
	for _, thread := range threads {
		writers.Go(func() { check(t, Commit(t, s, store.Commit{Thread: thread})) })
	}
	writers.Wait()
}

func search(t *testing.T, s store.Store) {
	m, stored := newModel(), map[string]store.Thread{}
	pick := func(names ...string) string { return names[min(m.IntN(len(names)), m.IntN(len(names)))] }
	for range 3 {
		changed := map[string]store.Thread{}
		for range 200 {
			thread := store.Thread{
				ID: m.key(), Flow: pick("f", "g", ""), User: pick("ann", "an", ""), Status: pick("done", "f", "waiting"), UpdatedAt: at(m.IntN(40)),
				Body: Body(map[string]any{"team": pick("red", "blue", "green"), "n": m.IntN(50)}),
			}
			if old, exists := stored[thread.ID]; exists && m.IntN(2) == 0 { // only its metadata changes
				old.Body = thread.Body
				thread = old
			}
			thread.Revision = stored[thread.ID].Revision
			changed[thread.ID] = thread
		}
		CommitAll(t, s, slices.Collect(maps.Values(changed)))
		for id, thread := range changed {
			thread.Revision++
			stored[id] = thread
		}
		for _, id := range slices.Sorted(maps.Keys(stored))[:10] {
			deleteByID(t, s, id)
			delete(stored, id)
		}
	}
	all := slices.SortedFunc(maps.Values(stored), func(a, b store.Thread) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(b.ID, a.ID))
	})
	red, seven, matched := Labelled("team", "red"), Labelled("n", 7), 0
	for range 60 {
		filter := store.Filter{
			Flow: pick("", "f", "g", "none"), User: pick("", "ann", "an"), Status: pick("", "done", "f", "waiting"),
			Labels: [][]string{nil, red, red, seven, slices.Concat(red, seven), Labelled("team", "none")}[m.IntN(6)],
		}
		var want []string
		for _, thread := range all {
			if filter.Matches(&thread) {
				want = append(want, thread.ID)
			}
		}
		Equal(t, want, listIDs(t, s, filter))
		matched += len(want) * len(filter.Labels)
	}
	if matched == 0 {
		t.Error("no search by label found anything")
	}
}

func deleteByID(t *testing.T, s store.Store, id string) {
	w, err := s.Lock(t.Context(), id, nil)
	Must(t, err)
	defer w.Unlock()
	Must(t, w.Delete(t.Context()))
}

// largeDeletions are of more than one transaction may remove.
func largeDeletions(t *testing.T, s store.Store) {
	const many = pace.Limit + 500
	shared, own := store.Namespace{"shared"}, store.Namespace{"own"}
	var records []store.Record
	var mixed, kept []store.Item
	var entries []store.Entry
	for i := range many {
		key := fmt.Sprintf("%05d", i)
		records = append(records, record(1, key, key))
		if mixed = append(mixed, store.Item{Key: key, Owner: "ann"}); i%700 < 2 {
			mixed[i].Owner = "bo"
			kept = append(kept, mixed[i])
		}
		if i < many/4 {
			entries = append(entries, store.Entry{Key: key, Owner: mixed[i].Owner})
		}
	}
	for _, id := range []string{"a", "b"} {
		Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: id, User: "ann"}, Put: records}))
	}
	put(t, s, shared, mixed...)
	put(t, s, own, mixed...)
	Must(t, s.PutCached(t.Context(), entries...))

	deleteByID(t, s, "a")
	Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: "a"}, Put: records[:1]}))
	Must(t, s.UpdateItems(t.Context(), func(w store.ItemWriter) error {
		return cmp.Or(w.Drop(own, store.Range{}), w.Put(own, kept[0]))
	}))
	Must(t, s.Erase(t.Context(), "ann"))
	Must(t, s.Tidy(t.Context()))
	Equal(t, []string{"a"}, listIDs(t, s, store.Filter{}))
	Equal(t, records[:1], load(t, s, "a").Put)
	Equal(t, kept[:1], scan(t, s, own))
	Equal(t, kept, scan(t, s, shared))
	Equal(t, 4, len(Collect(t, s.ListCached(t.Context()))))
}

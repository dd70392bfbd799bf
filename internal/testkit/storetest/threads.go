package storetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/dump"
)

func record(table store.Table, key, body string) store.Record {
	return store.Record{Table: table, Key: key, Body: []byte(body)}
}

func listIDs(t *testing.T, s store.Store, filter store.Filter) (ids []string) {
	t.Helper()
	for _, thread := range Collect(t, s.List(t.Context(), filter)) {
		ids = append(ids, thread.ID)
	}
	return ids
}

func emptyStore(t *testing.T, s store.Store) {
	_, err := dump.Load(t.Context(), s, "a")
	Is(t, store.ErrNotFound, err)
	_, err = s.Cached(t.Context(), "a")
	Is(t, store.ErrNotFound, err)
	Equal(t, nil, listIDs(t, s, store.Filter{}))
	Equal(t, nil, Collect(t, s.ListCached(t.Context())))
	Equal(t, false, locked(t, s, "a"))
	Is(t, store.ErrNotFound, s.ReadItems(t.Context(), func(items store.Items) error {
		Equal(t, nil, Collect(t, items.Namespaces(nil, nil)))
		_, err := items.Get(store.Namespace{"a"}, 0, "a")
		return err
	}))
	Must(t, s.Erase(t.Context(), "a"))
}

func anyBytes(t *testing.T, s store.Store) {
	texts := append(awkward(), strings.Repeat("\xff", store.MaxKey))
	var commits []store.Commit
	for i, text := range texts {
		c := store.Commit{Restore: true, Thread: store.Thread{
			ID: text, Flow: text, User: text, Status: text, Head: text, Revision: 1, UpdatedAt: at(-i), Body: []byte(text),
		}}
		for _, table := range []store.Table{0, 1, 255} {
			for _, key := range texts {
				c.Put = append(c.Put, record(table, key, text+key))
			}
		}
		Must(t, Commit(t, s, c))
		commits = append(commits, c)
	}
	for _, c := range commits {
		Equal(t, c, load(t, s, c.Thread.ID))
	}
	Equal(t, texts, listIDs(t, s, store.Filter{}))
	for _, user := range texts[1:] {
		Equal(t, []string{user}, listIDs(t, s, store.Filter{User: user}))
	}
}

func staleCommit(t *testing.T, s store.Store) {
	Is(t, store.ErrConflict, Commit(t, s, store.Commit{Thread: store.Thread{ID: "a", Revision: 1}}))
	Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: "a", CreatedAt: at(0).Add(999)}, Put: []store.Record{record(1, "k", "v")}}))
	before := load(t, s, "a")
	Equal(t, store.Thread{ID: "a", Revision: 1, CreatedAt: at(0)}, before.Thread)
	for _, revision := range []int{0, 2} {
		Is(t, store.ErrConflict, Commit(t, s, store.Commit{Thread: store.Thread{ID: "a", Revision: revision}, Drop: []store.Range{{Table: 1}}}))
	}
	w, err := s.Lock(t.Context(), "a", nil)
	Must(t, err)
	w.Unlock()
	w.Unlock()
	Is(t, store.ErrConflict, w.Commit(t.Context(), store.Commit{Thread: before.Thread}))
	Equal(t, before, load(t, s, "a"))
}

func invalidWrites(t *testing.T, s store.Store) {
	long := strings.Repeat("x", store.MaxKey+1)
	for _, c := range []store.Commit{
		{Thread: store.Thread{ID: long}},
		{Thread: store.Thread{ID: "a", User: long}},
		{Thread: store.Thread{ID: "a"}, Put: []store.Record{{Key: "k"}, {Key: long}}},
		{Thread: store.Thread{ID: "a"}, Restore: true},
	} {
		Is(t, store.ErrInvalid, Commit(t, s, c))
	}
	for _, ns := range []store.Namespace{nil, {long[1:], "x"}} {
		Is(t, store.ErrInvalid, s.UpdateItems(t.Context(), func(w store.ItemWriter) error { return w.Put(ns, store.Item{}) }))
	}
	Is(t, store.ErrInvalid, s.PutCached(t.Context(), store.Entry{Key: "a"}, store.Entry{Key: long}))
	Is(t, store.ErrInvalid, s.Erase(t.Context(), ""))
	emptyStore(t, s)
}

func cancelledCommit(t *testing.T, s store.Store) {
	w, err := s.Lock(t.Context(), "a", nil)
	Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	Is(t, context.Canceled, w.Commit(ctx, store.Commit{Thread: store.Thread{ID: "a"}}))
	w.Unlock()
	emptyStore(t, s)
}

func restore(t *testing.T, s store.Store) {
	c := store.Commit{Restore: true, Thread: store.Thread{ID: "a", Revision: 7}}
	Must(t, Commit(t, s, c))
	Is(t, store.ErrConflict, Commit(t, s, c))
	Must(t, Commit(t, s, store.Commit{Thread: c.Thread}))
	Equal(t, 8, load(t, s, "a").Thread.Revision)
}

func deleteThread(t *testing.T, s store.Store) {
	for _, id := range []string{"a", "a\x00", "ab"} {
		Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: id, User: "u"}, Put: []store.Record{record(0, "k", id), record(255, "k", id)}}))
	}
	w, err := s.Lock(t.Context(), "a", nil)
	Must(t, err)
	defer w.Unlock()
	Must(t, w.Delete(t.Context()))
	Is(t, store.ErrNotFound, w.Delete(t.Context()))
	Equal(t, []string{"ab", "a\x00"}, listIDs(t, s, store.Filter{User: "u"}))
	Equal(t, 2, len(load(t, s, "a\x00").Put))
	Must(t, w.Commit(t.Context(), store.Commit{Thread: store.Thread{ID: "a"}}))
	Equal(t, nil, load(t, s, "a").Put)
}

func listOrder(t *testing.T, s store.Store) {
	for _, thread := range []store.Thread{
		{ID: "a", Flow: "f", User: "ann", Status: "waiting", UpdatedAt: at(1)},
		{ID: "b", Flow: "g", User: "ann", Status: "waiting", UpdatedAt: at(2)},
		{ID: "b", Flow: "g", User: "ann", Status: "done", UpdatedAt: at(2), Revision: 1},
		{ID: "b", Flow: "g", User: "ann", Status: "done", UpdatedAt: at(2), Revision: 2},
		{ID: "c", Flow: "f", User: "an", Status: "done", UpdatedAt: at(2)},
		{ID: "d", Flow: "f", User: "ann", Status: "waiting"},
		{ID: "a", Flow: "f", User: "bo", Status: "done", UpdatedAt: at(3), Revision: 1},
	} {
		Must(t, Commit(t, s, store.Commit{Thread: thread}))
	}
	for filter, want := range map[*store.Filter]string{
		{}: "acbd", {Flow: "f"}: "acd", {User: "ann"}: "bd", {User: "bo"}: "a", {Status: "waiting"}: "d",
		{Flow: "g", User: "ann", Status: "done"}: "b", {User: "nobody"}: "",
	} {
		Equal(t, want, strings.Join(listIDs(t, s, *filter), ""))
	}
}

func listWhileUpdating(t *testing.T, s store.Store) {
	want := make([]string, 700)
	var writers sync.WaitGroup
	for i := range want {
		want[i] = fmt.Sprintf("%04d", i)
		writers.Go(func() { check(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: want[i], UpdatedAt: at(i)}})) })
	}
	writers.Wait()
	var got []string
	for thread, err := range s.List(t.Context(), store.Filter{}) {
		Must(t, err)
		if got = append(got, thread.ID); len(got) == 1 {
			for _, id := range []string{want[0], thread.ID} {
				Must(t, Commit(t, s, store.Commit{Thread: store.Thread{ID: id, Revision: 1, UpdatedAt: at(1000)}}))
			}
		}
	}
	slices.Sort(got)
	Equal(t, want, got)
}

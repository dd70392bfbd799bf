package store

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/graphrun/graphrun/internal/storage/rules"
)

type memoryThread struct {
	header Thread
	tables map[Table]*btree.Map[string, []byte]
}

func (m *inMemory) Lock(ctx context.Context, id string, waiting func()) (Writer, error) {
	if err := m.locks.Lock(ctx, id, waiting); err != nil {
		return nil, err
	}
	return &memoryWriter{store: m, id: id}, nil
}

func (m *inMemory) Locked(_ context.Context, id string) (bool, error) { return m.locks.Locked(id), nil }

func (m *inMemory) Read(ctx context.Context, id string, read func(Thread, Records) error) error {
	return m.view(ctx, func() error {
		thread := m.threads[id]
		if thread == nil {
			return ErrNotFound
		}
		return read(thread.header, thread)
	})
}

func (m *inMemory) List(ctx context.Context, filter Filter) iter.Seq2[Thread, error] {
	matching := func(yield func(Thread) bool) {
		for _, thread := range m.threads {
			if filter.Matches(&thread.header) && !yield(thread.header) {
				return
			}
		}
	}
	return listSorted(ctx, m, matching, func(a, b Thread) int {
		return cmp.Or(b.UpdatedAt.Compare(a.UpdatedAt), strings.Compare(b.ID, a.ID))
	})
}

func (t *memoryThread) Get(id Table, key string) ([]byte, error) {
	if table := t.tables[id]; table != nil {
		if body, found := table.Get(key); found {
			return body, nil
		}
	}
	return nil, ErrNotFound
}

func (t *memoryThread) Scan(r Range) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		table := t.tables[r.Table]
		if table == nil {
			return
		}
		for key, body := range between(table, r.From, r.To, r.Reverse) {
			if !yield(Record{Table: r.Table, Key: key, Body: body}, nil) {
				return
			}
		}
	}
}

func (t *memoryThread) Tables() ([]Table, error) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.tables)), func(id Table) bool { return t.tables[id].Len() == 0 }), nil
}

func (t *memoryThread) apply(c *Commit) {
	for _, r := range c.Drop {
		switch table := t.tables[r.Table]; {
		case table == nil:
		case r.From == "" && r.To == "":
			table.Clear()
		default:
			deleteBetween(table, r.From, r.To)
		}
	}
	for _, record := range c.Put {
		table := t.tables[record.Table]
		if table == nil {
			table = &btree.Map[string, []byte]{}
			t.tables[record.Table] = table
		}
		table.Load(record.Key, record.Body) // quick for ascending keys, right for any
	}
}

type memoryWriter struct {
	store    *inMemory
	id       string
	unlocked atomic.Bool
}

func (w *memoryWriter) update(ctx context.Context, fn func() error) error {
	if w.unlocked.Load() {
		return ErrConflict
	}
	return w.store.update(ctx, fn)
}

func (w *memoryWriter) Commit(ctx context.Context, c Commit) error {
	h := &c.Thread
	err := cmp.Or(rules.CheckThread(w.id, h.ID, h.User, h.Revision, c.Restore), rules.CheckKeys(c.Put, func(r *Record) string { return r.Key }))
	if err != nil {
		return err
	}
	expected, next := rules.Revisions(h.Revision, c.Restore)
	return w.update(ctx, func() error {
		thread := w.store.threads[w.id]
		if thread == nil {
			thread = &memoryThread{tables: map[Table]*btree.Map[string, []byte]{}}
		}
		if thread.header.Revision != expected {
			return ErrConflict
		}
		h.Revision, h.CreatedAt, h.UpdatedAt = next, storedTime(h.CreatedAt), storedTime(h.UpdatedAt)
		thread.header = *h
		thread.apply(&c)
		w.store.threads[w.id] = thread
		return nil
	})
}

func (w *memoryWriter) Delete(ctx context.Context) error {
	return w.update(ctx, func() error {
		if w.store.threads[w.id] == nil {
			return ErrNotFound
		}
		delete(w.store.threads, w.id)
		return nil
	})
}

func (w *memoryWriter) Unlock() {
	if !w.unlocked.Swap(true) {
		w.store.locks.Unlock(w.id)
	}
}

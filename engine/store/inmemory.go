package store

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/btree"

	"github.com/graphrun/graphrun/internal/storage/keylock"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// InMemory returns an empty store that lasts as long as the process.
func InMemory() Store {
	return &inMemory{threads: map[string]*memoryThread{}, items: &btree.Map[string, *Item]{}, cache: map[string]Entry{}}
}

type inMemory struct {
	locks keylock.Set[string]

	mu      sync.RWMutex
	threads map[string]*memoryThread
	items   *btree.Map[string, *Item]
	cache   map[string]Entry
}

func (m *inMemory) Close() error { return nil }

func (m *inMemory) Tidy(context.Context) error { return nil }

// view and update run fn under the store's lock, unless ctx has ended.
func (m *inMemory) view(ctx context.Context, fn func() error) error {
	return withLock(ctx, m.mu.RLocker(), fn)
}

func (m *inMemory) update(ctx context.Context, fn func() error) error {
	return withLock(ctx, &m.mu, fn)
}

func withLock(ctx context.Context, lock sync.Locker, fn func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lock.Lock()
	defer lock.Unlock()
	return fn()
}

// listSorted yields what collect finds under the lock, sorted by compare.
func listSorted[T any](ctx context.Context, m *inMemory, collect iter.Seq[T], compare func(a, b T) int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var all []T
		err := m.view(ctx, func() error {
			all = slices.Collect(collect)
			return nil
		})
		if err != nil {
			yield(*new(T), err)
			return
		}
		slices.SortFunc(all, compare)
		for _, one := range all {
			if !yield(one, nil) {
				return
			}
		}
	}
}

func (m *inMemory) Erase(ctx context.Context, user string) error {
	if err := rules.CheckErasure(user); err != nil {
		return err
	}
	return m.update(ctx, func() error {
		maps.DeleteFunc(m.threads, func(_ string, t *memoryThread) bool { return t.header.User == user })
		maps.DeleteFunc(m.cache, func(_ string, e Entry) bool { return e.Owner == user })
		for key, item := range m.items.Copy().Scan {
			if item.Owner == user {
				m.items.Delete(key)
			}
		}
		return nil
	})
}

func (m *inMemory) Cached(ctx context.Context, key string) (entry Entry, err error) {
	err = m.view(ctx, func() error {
		var found bool
		if entry, found = m.cache[key]; !found {
			return ErrNotFound
		}
		entry.Body = bytes.Clone(entry.Body)
		return nil
	})
	return entry, err
}

func (m *inMemory) PutCached(ctx context.Context, entries ...Entry) error {
	for i := range entries {
		if err := rules.CheckKey(entries[i].Key, entries[i].Owner); err != nil {
			return err
		}
	}
	return m.update(ctx, func() error {
		for _, entry := range entries {
			entry.Body, entry.ExpiresAt = bytes.Clone(entry.Body), storedTime(entry.ExpiresAt)
			m.cache[entry.Key] = entry
		}
		return nil
	})
}

func (m *inMemory) ListCached(ctx context.Context) iter.Seq2[Entry, error] {
	return listSorted(ctx, m, maps.Values(m.cache), func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
}

func (m *inMemory) SweepCache(ctx context.Context, now time.Time) (swept int, err error) {
	err = m.update(ctx, func() error {
		before := len(m.cache)
		maps.DeleteFunc(m.cache, func(_ string, e Entry) bool { return e.ExpiresAt.Before(now) })
		swept = before - len(m.cache)
		return nil
	})
	return swept, err
}

// storedTime keeps to the microsecond, as the other stores do.
func storedTime(t time.Time) time.Time {
	return t.Add(-time.Duration(t.Nanosecond() % 1000)).UTC()
}

// between yields the entries of tree from one key up to another; "" is the end.
func between[V any](tree *btree.Map[string, V], from, to string, reverse bool) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		switch {
		case !reverse:
			tree.Ascend(from, func(key string, v V) bool { return (to == "" || key < to) && yield(key, v) })
		case to == "":
			tree.Reverse(func(key string, v V) bool { return key >= from && yield(key, v) })
		default:
			tree.Descend(to, func(key string, v V) bool { return key == to || key >= from && yield(key, v) })
		}
	}
}

func deleteBetween[V any](tree *btree.Map[string, V], from, to string) {
	var keys []string
	for key := range between(tree, from, to, false) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		tree.Delete(key)
	}
}

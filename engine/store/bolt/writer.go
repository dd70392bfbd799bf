package bolt

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

type writer struct {
	db       *DB
	locks    *filelock.File
	id       string
	unlocked atomic.Bool
}

func (w *writer) Unlock() {
	if !w.unlocked.Swap(true) {
		w.locks.Unlock(threadSlot(w.id))
	}
}

func (w *writer) update(ctx context.Context, apply func(threads, recent *tree) error) error {
	if w.unlocked.Load() {
		return store.ErrConflict
	}
	return w.db.updateAndPurge(ctx, inThreads(apply))
}

func inThreads(use func(threads, recent *tree) error) func(root *tree) error {
	return func(root *tree) (err error) {
		tx := root.tx
		if tx.threads == nil {
			if tx.recent, err = root.require([]byte(recentBucket)); err != nil {
				return err
			}
			if tx.threads, err = root.require([]byte(threadsBucket)); err != nil {
				return err
			}
		}
		tx.threads.owner = nil // that of the write before
		return use(tx.threads, tx.recent)
	}
}

func (w *writer) Commit(ctx context.Context, c store.Commit) error {
	h := &c.Thread
	err := cmp.Or(rules.CheckThread(w.id, h.ID, h.User, h.Revision, c.Restore), rules.CheckKeys(c.Put, func(r *store.Record) string { return r.Key }))
	if err != nil {
		return err
	}
	expected, next := rules.Revisions(h.Revision, c.Restore)
	puts := byTable(c.Put)
	return w.update(ctx, func(threads, recent *tree) error {
		t, err := loadThread(threads, w.id)
		if err != nil && !isNotFound(err) {
			return err
		}
		old := t.Thread
		if old.Revision != expected {
			return store.ErrConflict
		}
		t.Thread = *h
		t.Revision = next
		if err := t.apply(c.Drop, puts); err != nil {
			return err
		}
		return reindex(recent, &old, &t.Thread)
	})
}

// byTable groups records by table and sorts each group.
func byTable(records []store.Record) [][]store.Record {
	var groups [][]store.Record
	var counts [256]int
	for i := range records {
		counts[records[i].Table]++
	}
	var position [256]uint8
	for table, count := range counts {
		if count > 0 {
			position[table] = uint8(len(groups))
			groups = append(groups, make([]store.Record, 0, count))
		}
	}
	for _, record := range records {
		groups[position[record.Table]] = append(groups[position[record.Table]], record)
	}
	for i, group := range groups {
		groups[i] = sortedByKey(group)
	}
	return groups
}

// sortedByKey keeps the order of equal keys.
func sortedByKey(records []store.Record) []store.Record {
	if slices.IsSortedFunc(records, func(a, b store.Record) int { return strings.Compare(a.Key, b.Key) }) {
		return records
	}
	sorted := make([]store.Record, len(records))
	for i, from := range sortedPositions(len(records), func(i int) string { return records[i].Key }) {
		sorted[i] = records[from]
	}
	return sorted
}

// sortedPositions orders 0 to n-1 by their keys, which is much quicker than a stable sort of large elements.
func sortedPositions(n int, key func(int) string) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(strings.Compare(key(a), key(b)), a-b) })
	return order
}

func (t *thread) drop(ranges []store.Range) error {
	var shrunk []store.Table
	for _, r := range ranges {
		if !slices.Contains(t.tables, r.Table) {
			continue
		}
		name := tableName(t.ID, r.Table)
		table, err := t.tree.child(name)
		switch {
		case table == nil:
		case r.From == "" && r.To == "":
			err = t.tree.remove(name)
		default:
			err = table.removeRows(r)
		}
		if err != nil {
			return err
		}
		if !slices.Contains(shrunk, r.Table) {
			shrunk = append(shrunk, r.Table)
		}
	}
	for _, table := range shrunk {
		if gone, err := t.tree.removeIfEmpty(tableName(t.ID, table)); err != nil {
			return err
		} else if gone {
			t.tables = slices.DeleteFunc(t.tables, func(other store.Table) bool { return other == table })
		}
	}
	return nil
}

func (t *thread) apply(drops []store.Range, puts [][]store.Record) error {
	if err := t.drop(drops); err != nil {
		return err
	}
	for _, rows := range puts {
		table := rows[0].Table
		if err := t.tree.putRows(tableName(t.ID, table), rows); err != nil {
			return err
		}
		if i, found := slices.BinarySearch(t.tables, table); !found {
			t.tables = slices.Insert(t.tables, i, table)
		}
	}
	return t.tree.put(headerKey(t.ID), t.encode())
}

func (w *writer) Delete(ctx context.Context) error {
	if w.db.missing() {
		return store.ErrNotFound
	}
	return w.update(ctx, func(threads, recent *tree) error { return deleteThread(threads, recent, w.id) })
}

// deleteThread also works on a thread whose records fail their checksums, so that users can remove one.
func deleteThread(threads, recent *tree, id string) error {
	t, err := loadThread(threads, id)
	switch {
	case isNotFound(err):
		return err
	case err == nil:
		err = unindex(recent, &t.Thread)
	default:
		err = unindexByID(recent, id)
	}
	if err != nil {
		return err
	}
	keys, err := threads.keys(withPrefix(string(headerKey(id))))
	for _, key := range keys {
		if err == nil {
			err = threads.discard(key)
		}
	}
	return err
}

package bolt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/filelock"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// A thread is a header as it is stored. Its tables follow it in the same bucket.
type thread struct {
	store.Thread
	tables []store.Table // those that exist, in order
	tree   *tree
}

func headerKey(id string) []byte { return []byte(nskey.Key([]string{id})) }

func tableName(id string, table store.Table) []byte { return append(headerKey(id), byte(table)) }

func (t *thread) encode() []byte {
	w := make(wire.Writer, 0, 128+len(t.Body))
	for _, text := range []string{t.Flow, t.User, t.Status, t.Head} {
		w.Text(text)
	}
	w.Int(t.Revision)
	w.Time(t.CreatedAt)
	w.Time(t.UpdatedAt)
	w.Bytes(t.Body)
	wire.WriteList(&w, t.tables, func(w *wire.Writer, table store.Table) { w.Byte(byte(table)) })
	return w
}

// loadThread never returns nil. With an error, the thread has at least its id.
func loadThread(threads *tree, id string) (*thread, error) {
	t := &thread{Thread: store.Thread{ID: id}, tree: threads.ownedBy(Damage{Thread: id})}
	data, err := threads.get(headerKey(id))
	if err != nil {
		return t, err
	}
	r := wire.NewReader(string(data))
	t.Flow, t.User, t.Status, t.Head = r.Text(), r.Text(), r.Text(), r.Text()
	t.Revision, t.CreatedAt, t.UpdatedAt = r.Int(), r.Time(), r.Time()
	t.Body = append([]byte(nil), r.Text()...)
	t.tables = wire.ReadList(r, func(r *wire.Reader) store.Table { return store.Table(r.Byte()) })
	return t, threads.damaged(r.Close())
}

// Read implements store.Threads.
func (db *DB) Read(ctx context.Context, id string, read func(store.Thread, store.Records) error) error {
	return db.viewBucket(ctx, threadsBucket, func(threads *tree) error {
		t, err := loadThread(threads, id)
		if err != nil {
			return err
		}
		return read(t.Thread, &records{thread: t, open: make([]*tree, len(t.tables))})
	})
}

type records struct {
	*thread
	open []*tree // those opened so far, in the order of thread.tables
}

func (r *records) table(table store.Table) (_ *tree, err error) {
	i := slices.Index(r.tables, table)
	if i < 0 {
		return nil, nil
	}
	if r.open[i] == nil {
		r.open[i], err = r.tree.require(tableName(r.ID, table))
	}
	return r.open[i], err
}

func (r *records) Tables() ([]store.Table, error) { return slices.Clone(r.tables), nil }

func (r *records) Get(table store.Table, key string) ([]byte, error) {
	t, err := r.table(table)
	if err != nil {
		return nil, err
	}
	return t.get(rowKey(key))
}

func (r *records) Scan(within store.Range) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		table, err := r.table(within.Table)
		if err != nil {
			yield(store.Record{}, err)
			return
		}
		for found, err := range table.rows(rowSpan(within)) {
			if !yield(store.Record{Table: within.Table, Key: found.name(), Body: found.data}, err) {
				return
			}
		}
	}
}

// name returns the caller's key of a row.
func (r row) name() string { return string(bytes.TrimPrefix(r.key, []byte{'.'})) }

func isNotFound(err error) bool { return errors.Is(err, store.ErrNotFound) }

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
	return w.db.update(ctx, inThreads(apply))
}

func inThreads(use func(threads, recent *tree) error) func(root *tree) error {
	return func(root *tree) error {
		recent, err := root.require([]byte(recentBucket))
		if err != nil {
			return err
		}
		return inBucket(threadsBucket, func(threads *tree) error { return use(threads, recent) })(root)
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

func (t *thread) apply(drops []store.Range, puts [][]store.Record) error {
	for _, r := range drops {
		i := slices.Index(t.tables, r.Table)
		if i < 0 {
			continue
		}
		left, err := t.tree.dropRows(tableName(t.ID, r.Table), r)
		if err != nil {
			return err
		}
		if !left {
			t.tables = slices.Delete(t.tables, i, i+1)
		}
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
	return threads.removeSpan(withPrefix(string(headerKey(id))))
}

package bolt

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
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

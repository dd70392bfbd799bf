package postgres

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
)

const (
	beginRead     = "begin isolation level repeatable read, read only"
	selectThreads = "select serial, id, flow, owner, status, head, revision, created_at, updated_at, body from threads "
)

type threadRow struct {
	serial int64
	store.Thread
}

func readThread(row pgx.CollectableRow) (t threadRow, err error) {
	err = row.Scan(&t.serial, (*byteString)(&t.ID), (*byteString)(&t.Flow), (*byteString)(&t.User), (*byteString)(&t.Status), (*byteString)(&t.Head),
		&t.Revision, &t.CreatedAt, &t.UpdatedAt, &t.Body)
	t.CreatedAt, t.UpdatedAt = t.CreatedAt.UTC(), t.UpdatedAt.UTC()
	return t, err
}

// Read implements store.Threads.
func (db *DB) Read(ctx context.Context, id string, read func(store.Thread, store.Records) error) error {
	if exists, err := db.exists(ctx); err != nil {
		return err
	} else if !exists {
		return store.ErrNotFound
	}
	return db.transact(ctx, beginRead, func(t *transaction) error {
		row, err := first(fetch(t, readThread, selectThreads+"where id = $1", []byte(id)))
		if err == nil {
			err = read(row.Thread, records{t, row.serial})
		}
		return t.result(err)
	})
}

type records struct {
	*transaction
	thread int64
}

func (r records) Get(table store.Table, key string) ([]byte, error) {
	return first(fetch(r.transaction, pgx.RowTo[[]byte], "select body from records where thread = $1 and tbl = $2 and key = $3", r.thread, int16(table), []byte(key)))
}

func (r records) Scan(keys store.Range) iter.Seq2[store.Record, error] {
	read := func(row pgx.CollectableRow) (store.Record, error) {
		record := store.Record{Table: keys.Table}
		err := row.Scan((*byteString)(&record.Key), &record.Body)
		return record, err
	}
	return paginate(keys, 1, func(record store.Record) string { return record.Key }, func(from, to []byte, limit int) ([]store.Record, error) {
		return fetch(r.transaction, read, "select key, body from records where thread = $1"+keyRange(keys), r.thread, int16(keys.Table), from, to, limit)
	})
}

func (r records) Tables() ([]store.Table, error) {
	return fetch(r.transaction, pgx.RowTo[store.Table], "select distinct tbl from records where thread = $1 order by tbl", r.thread)
}

package postgres

import (
	"context"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
)

const selectEntries = "select key, owner, body, expires_at from cache "

func readEntry(row pgx.CollectableRow) (e store.Entry, err error) {
	err = row.Scan((*raw)(&e.Key), (*raw)(&e.Owner), &e.Body, &e.ExpiresAt)
	e.ExpiresAt = e.ExpiresAt.UTC()
	return e, err
}

// Cached implements store.Cache.
func (db *DB) Cached(ctx context.Context, key string) (store.Entry, error) {
	found, err := query(ctx, db, readEntry, selectEntries+"where key = $1", []byte(key))
	switch {
	case err != nil:
		return store.Entry{}, err
	case len(found) == 0:
		return store.Entry{}, store.ErrNotFound
	default:
		return found[0], nil
	}
}

// PutCached implements store.Cache.
func (db *DB) PutCached(ctx context.Context, entries ...store.Entry) error {
	for i := range entries {
		if err := entries[i].Validate(); err != nil {
			return err
		}
	}
	if err := db.ensure(ctx); err != nil {
		return err
	}
	return db.retry(ctx, func() error {
		var batch pgx.Batch // one transaction
		for _, e := range entries {
			batch.Queue(`
				insert into cache values ($1, $2, $3, $4) on conflict (key) do update
				set owner = excluded.owner, body = excluded.body, expires_at = excluded.expires_at`,
				[]byte(e.Key), []byte(e.Owner), notNull(e.Body), e.ExpiresAt)
		}
		return db.pool.SendBatch(ctx, &batch).Close()
	})
}

// ListCached implements store.Cache.
func (db *DB) ListCached(ctx context.Context) iter.Seq2[store.Entry, error] {
	return pages(store.Range{}, 256, func(e store.Entry) string { return e.Key }, func(args ...any) ([]store.Entry, error) {
		return query(ctx, db, readEntry, selectEntries+"where key >= $1 and key < $2 order by key limit $3", args[1:]...)
	})
}

// SweepCache implements store.Cache.
func (db *DB) SweepCache(ctx context.Context, now time.Time) (int, error) {
	swept, err := query(ctx, db, pgx.RowTo[int], "with swept as (delete from cache where expires_at < $1 returning 1) select count(*) from swept", now)
	if len(swept) == 0 {
		return 0, err
	}
	return swept[0], nil
}

package postgres

import (
	"context"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

const selectEntries = "select key, owner, body, expires_at from cache "

func readEntry(row pgx.CollectableRow) (e store.Entry, err error) {
	err = row.Scan((*byteString)(&e.Key), (*byteString)(&e.Owner), &e.Body, &e.ExpiresAt)
	e.ExpiresAt = e.ExpiresAt.UTC()
	return e, err
}

// Cached implements store.Cache.
func (db *DB) Cached(ctx context.Context, key string) (store.Entry, error) {
	return first(query(ctx, db, readEntry, selectEntries+"where key = $1", []byte(key)))
}

// PutCached implements store.Cache.
func (db *DB) PutCached(ctx context.Context, entries ...store.Entry) error {
	for i := range entries {
		if err := rules.CheckKey(entries[i].Key, entries[i].Owner); err != nil {
			return err
		}
	}
	if err := db.migrate(ctx); err != nil {
		return err
	}
	return db.run(ctx, func(conn *pgx.Conn) error {
		var batch pgx.Batch // one transaction
		for _, e := range entries {
			batch.Queue(`
				insert into cache values ($1, $2, $3, $4) on conflict (key) do update
				set owner = excluded.owner, body = excluded.body, expires_at = excluded.expires_at`,
				[]byte(e.Key), []byte(e.Owner), notNull(e.Body), e.ExpiresAt)
		}
		return conn.SendBatch(ctx, &batch).Close()
	})
}

// ListCached implements store.Cache.
func (db *DB) ListCached(ctx context.Context) iter.Seq2[store.Entry, error] {
	return paginate(store.Range{}, 256, func(e store.Entry) string { return e.Key }, func(from, to []byte, limit int) ([]store.Entry, error) {
		return query(ctx, db, readEntry, selectEntries+"where key >= $1 and key < $2 order by key limit $3", from, to, limit)
	})
}

// SweepCache implements store.Cache.
func (db *DB) SweepCache(ctx context.Context, now time.Time) (swept int, err error) {
	_, err = query(ctx, db, into(&swept), "with swept as (delete from cache where expires_at < $1 returning 1) select count(*) from swept", now)
	return swept, err
}

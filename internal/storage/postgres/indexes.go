package postgres

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/lists"
)

// The methods in this file keep knowledge indexes. They implement knowledge.Library.

// indexLife is how long an index is kept after its last use, once there is a newer one.
const indexLife = "7 days"

// spareLife is how long a vector or a picture's text is kept once no index has it, in case its document comes back.
const spareLife = "30 days"

// LockIndexes waits until no other process builds an index of this family.
func (db *DB) LockIndexes(ctx context.Context, family string) (unlock func(), err error) {
	held, err := db.Lock(ctx, "\xff"+family, nil) // not UTF-8, so it cannot be a thread's id
	if err != nil {
		return nil, err
	}
	return held.Unlock, nil
}

// FindIndex returns the index with an id or, for "", the family's newest.
func (db *DB) FindIndex(ctx context.Context, family, id string) (serial, size int64, manifest []byte, err error) {
	_, err = first(query(ctx, db, into(&serial, &size, &manifest), `
		update indexes set used_at = now()
		where serial = (select max(serial) from indexes where family = $1 and (id = $2 or length($2) = 0))
		returning serial, size, manifest`, []byte(family), []byte(id)))
	return serial, size, manifest, err
}

// PutIndex stores an index whole, and removes those of its family that are out of use.
func (db *DB) PutIndex(ctx context.Context, family, id string, manifest []byte, blocks, keys [][]byte) error {
	var size int
	for _, block := range blocks {
		size += len(block)
	}
	return db.atomically(ctx, func(tx *pgx.Conn) error {
		var serial int64
		err := tx.QueryRow(ctx, `
			with old as (delete from indexes where family = $1 and (id = $2 or used_at < now() - $5::interval) returning 1)
			insert into indexes (family, id, manifest, size, used_at)
			select $1::bytea, $2::bytea, $3, $4, now() from (select count(*) from old) as first returning serial`,
			[]byte(family), []byte(id), manifest, size, indexLife).Scan(&serial)
		if err == nil {
			err = copyNumbered(ctx, tx, "index_blocks", []string{"serial", "number", "body"}, serial, blocks)
		}
		if err == nil {
			err = copyNumbered(ctx, tx, "index_chunks", []string{"serial", "place", "key"}, serial, keys)
		}
		if err == nil {
			_, err = tx.Exec(ctx, fmt.Sprintf(`do $$ begin
				lock table spare_embeddings in exclusive mode;
				delete from spare_embeddings s where exists (select from index_chunks c where c.key = s.key);
				insert into spare_embeddings select distinct key, now() from embeddings e
				where not exists (select from index_chunks c where c.key = e.key) on conflict do nothing;
				with old as (delete from spare_embeddings where since < now() - interval '%s' returning key)
				delete from embeddings where key in (select key from old);
			exception when undefined_table then end $$`, spareLife))
		}
		return err
	})
}

// DropIndexes removes the indexes that abandoned picks. Their vectors become spare with the next PutIndex.
func (db *DB) DropIndexes(ctx context.Context, abandoned func(manifest []byte, idle bool) bool) error {
	var serials []int64
	_, err := query(ctx, db, func(row pgx.CollectableRow) (struct{}, error) {
		var serial int64
		var manifest []byte
		var idle bool
		err := row.Scan(&serial, &manifest, &idle)
		if err == nil && abandoned(manifest, idle) {
			serials = append(serials, serial)
		}
		return struct{}{}, err
	}, "select serial, manifest, used_at < now() - $1::interval from indexes", indexLife)
	if err != nil || serials == nil {
		return err
	}
	_, err = query(ctx, db, into(), "delete from indexes where serial = any($1)", serials)
	return err
}

func copyNumbered(ctx context.Context, tx *pgx.Conn, table string, columns []string, serial int64, rows [][]byte) error {
	_, err := tx.CopyFrom(ctx, pgx.Identifier{table}, columns,
		pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) { return []any{serial, i, rows[i]}, nil }))
	return err
}

// IndexBlock returns one of the blocks that PutIndex was given.
func (db *DB) IndexBlock(ctx context.Context, serial int64, number int) ([]byte, error) {
	return first(query(ctx, db, pgx.RowTo[[]byte], "select body from index_blocks where serial = $1 and number = $2", serial, number))
}

// hasTexts reports whether the table index_texts is there. It is made on first use, since indexing migrates no schema.
func (db *DB) hasTexts(ctx context.Context) (bool, error) {
	tables, err := query(ctx, db, into(), "select from pg_tables where schemaname = current_schema() and tablename = 'index_texts'")
	return len(tables) > 0, err
}

// PictureText returns what a model read in a picture, and the document that holds it.
func (db *DB) PictureText(ctx context.Context, key string) (text, document string, err error) {
	if has, err := db.hasTexts(ctx); !has {
		return "", "", cmp.Or(err, store.ErrNotFound)
	}
	var body, digest []byte
	_, err = first(query(ctx, db, into(&body, &digest), "select body, document from index_texts where key = $1", []byte(key)))
	return string(body), string(digest), err
}

// PutPictureText stores a text, or gives it to another owner or document.
func (db *DB) PutPictureText(ctx context.Context, key, owner, document, text string) error {
	return db.atomically(ctx, func(tx *pgx.Conn) error {
		_, err := tx.Exec(ctx, fmt.Sprintf(`
			select pg_advisory_xact_lock(%d, 0);
			create table if not exists index_texts (
				key bytea primary key, owner bytea not null, document bytea not null, body bytea not null, spare_since timestamptz)`, migrationLocks))
		if err == nil {
			_, err = tx.Exec(ctx, `
				insert into index_texts values ($1, $2, $3, $4)
				on conflict (key) do update set owner = excluded.owner, document = excluded.document, body = excluded.body, spare_since = null`,
				[]byte(key), []byte(owner), []byte(document), []byte(text))
		}
		return err
	})
}

// DropPictureTexts makes an owner's texts spare but for those of some documents, and removes old spare ones.
func (db *DB) DropPictureTexts(ctx context.Context, owner string, documents []string) error {
	has, err := db.hasTexts(ctx)
	if has {
		_, err = query(ctx, db, into(), `
			update index_texts set spare_since = case when spare_since is null then now() end
			where owner = $1 and (spare_since is null) <> (document in (select unnest($2::bytea[])))`,
			[]byte(owner), lists.Map(documents, func(digest string) []byte { return []byte(digest) }))
	}
	if has && err == nil {
		_, err = query(ctx, db, into(), "delete from index_texts where spare_since < now() - $1::interval", spareLife)
	}
	return err
}

// embeddings creates the tables of vectors if need be, and returns the schema of pgvector.
func (db *DB) embeddings(ctx context.Context) (schema string, err error) {
	if known := db.pgvector.Load(); known != nil {
		return *known, nil
	}
	err = db.atomically(ctx, func(tx *pgx.Conn) error {
		if schema, err = vectorSchema(ctx, tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, fmt.Sprintf(`
			select pg_advisory_xact_lock(%d, 0);
			create table if not exists embeddings (
				model bytea not null, key bytea not null, vector %s.vector not null, primary key (model, key));
			create table if not exists spare_embeddings (key bytea primary key, since timestamptz not null)`, migrationLocks, schema))
		return err
	})
	if err == nil {
		db.pgvector.Store(&schema)
	}
	return schema, err
}

// Unembedded returns one place for each key of an index that has no vector from model.
func (db *DB) Unembedded(ctx context.Context, serial int64, model string) ([]int, error) {
	if _, err := db.embeddings(ctx); err != nil {
		return nil, err
	}
	return query(ctx, db, pgx.RowTo[int], `
		select min(place) from index_chunks c
		where serial = $1 and not exists (select from embeddings e where e.model = $2 and e.key = c.key)
		group by key order by 1`, serial, []byte(model))
}

// PutEmbeddings stores a vector for each key.
func (db *DB) PutEmbeddings(ctx context.Context, model string, keys [][]byte, vectors [][]float32) error {
	schema, err := db.embeddings(ctx)
	if err != nil {
		return err
	}
	return db.run(ctx, func(conn *pgx.Conn) error {
		var batch pgx.Batch
		for i, key := range keys {
			batch.Queue(fmt.Sprintf("insert into embeddings values ($1, $2, $3::real[]::%s.vector) on conflict do nothing", schema),
				[]byte(model), key, vectors[i])
		}
		return conn.SendBatch(ctx, &batch).Close()
	})
}

// Cosines compares near with each of some places, or of all for nil, that has a vector, in
// order. The scan is exact, so that the scores are those of an index in files.
func (db *DB) Cosines(ctx context.Context, serial int64, model string, near []float32, places []int) ([]float32, error) {
	schema, err := db.embeddings(ctx)
	if err != nil {
		return nil, err
	}
	sql, args := fmt.Sprintf(`
		select array_agg(%[1]s.inner_product(vector, (select $3::real[]::%[1]s.vector))::real order by place)
		from index_chunks c join embeddings e on e.model = $2 and e.key = c.key where serial = $1`, schema), []any{serial, []byte(model), near}
	if places != nil {
		sql, args = sql+" and place = any($4::integer[])", append(args, places)
	}
	return first(query(ctx, db, pgx.RowTo[[]float32], sql, args...))
}

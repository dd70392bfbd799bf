package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// items is a transaction on long-term memory.
type items struct {
	*transaction
	locked map[[16]byte]bool // nil if the transaction only reads
}

// ReadItems implements store.Memories.
func (db *DB) ReadItems(ctx context.Context, read func(store.Items) error) error {
	if exists, err := db.exists(ctx); err != nil {
		return err
	} else if !exists {
		return store.InMemory().ReadItems(ctx, read)
	}
	return db.transact(ctx, beginRead, func(t *transaction) error {
		return t.result(read(&items{transaction: t}))
	})
}

// UpdateItems implements store.Memories. A namespace is locked when it is first
// touched, so updates of different users do not wait for one another.
func (db *DB) UpdateItems(ctx context.Context, update func(store.ItemWriter) error) error {
	if err := db.migrate(ctx); err != nil {
		return err
	}
	return db.transact(ctx, "begin isolation level read committed", func(t *transaction) error {
		m := &items{transaction: t, locked: map[[16]byte]bool{}}
		err := update(m)
		if err == nil {
			err = m.flush()
		}
		if err = t.result(err); err != nil {
			return err
		}
		if _, err := t.conn.Exec(ctx, "commit"); err != nil {
			return backoff.Permanent(err) // it may have taken effect
		}
		return nil
	})
}

// lockNamespace returns a namespace's value in the column space. In an update it also locks the namespace.
func (m *items) lockNamespace(ns store.Namespace) []byte {
	// The server has room for only so many locks; past that an update takes the whole table.
	const maxLocks = 32
	sum := sha256.Sum256([]byte(nskey.Key(ns)))
	space := [16]byte(sum[:])
	if m.locked == nil || m.locked[space] || len(m.locked) > maxLocks {
		return space[:]
	}
	if len(m.locked) == 0 {
		m.queued.Queue("select pg_advisory_xact_lock_shared($1, 0)", allNamespacesLock)
	}
	if m.locked[space] = true; len(m.locked) > maxLocks {
		m.queued.Queue("select pg_advisory_xact_lock($1, 0)", allNamespacesLock)
	} else {
		m.queued.Queue("select pg_advisory_xact_lock($1, $2)", namespaceLocks, int32(binary.BigEndian.Uint32(sum[:])))
	}
	return space[:]
}

func (m *items) Namespaces(prefix, after store.Namespace) iter.Seq2[store.Namespace, error] {
	read := func(row pgx.CollectableRow) (store.Namespace, error) {
		path, err := pgx.RowTo[byteString](row)
		return nskey.Parse(string(path)), err
	}
	paths := store.Range{From: nskey.Start(prefix, after), To: nskey.End(nskey.Prefix(prefix))}
	return paginate(paths, 512, func(ns store.Namespace) string { return nskey.Key(ns) }, func(from, to []byte, limit int) ([]store.Namespace, error) {
		return fetch(m.transaction, read, "select distinct path from items where path >= $1 and path < $2 order by path limit $3", from, to, limit)
	})
}

func (m *items) Tables(ns store.Namespace) ([]store.Table, error) {
	return fetch(m.transaction, pgx.RowTo[store.Table], "select distinct tbl from items where space = $1 order by tbl", m.lockNamespace(ns))
}

func readItem(table store.Table) pgx.RowToFunc[store.Item] {
	return func(row pgx.CollectableRow) (store.Item, error) {
		item := store.Item{Table: table}
		err := row.Scan((*byteString)(&item.Key), (*byteString)(&item.Owner), (*byteString)(&item.Model), &item.Body, &item.Vector)
		return item, err
	}
}

func (m *items) Get(ns store.Namespace, table store.Table, key string) (store.Item, error) {
	return first(fetch(m.transaction, readItem(table), "select key, owner, model, body, vector from items where space = $1 and tbl = $2 and key = $3",
		m.lockNamespace(ns), int16(table), []byte(key)))
}

func (m *items) Scan(ns store.Namespace, r store.Range) iter.Seq2[store.Item, error] {
	return paginate(r, 64, func(item store.Item) string { return item.Key }, func(from, to []byte, limit int) ([]store.Item, error) {
		return fetch(m.transaction, readItem(r.Table), "select key, owner, model, body, null::real[] from items where space = $1"+keyRange(r),
			m.lockNamespace(ns), int16(r.Table), from, to, limit)
	})
}

func (m *items) Nearest(ns store.Namespace, table store.Table, model string, vector []float32, limit int) ([]store.Neighbour, error) {
	space := m.lockNamespace(ns)
	if err := m.flush(); err != nil || limit <= 0 || len(vector) == 0 {
		return nil, err
	}
	schema, err := vectorSchema(m.ctx, m.conn)
	if err != nil {
		return nil, m.check(err)
	}
	// One user's vectors are few enough to compare exactly, with no index.
	return fetch(m.transaction, func(row pgx.CollectableRow) (n store.Neighbour, err error) {
		err = row.Scan((*byteString)(&n.Key), &n.Similarity)
		return n, err
	}, fmt.Sprintf(`
		select key, %[1]s.inner_product(vector::%[1]s.vector, $4::real[]::%[1]s.vector) as similarity from items
		where space = $1 and tbl = $2 and model = $3 and cardinality(vector) = cardinality($4::real[])
		order by similarity desc, key limit $5`, schema), space, int16(table), []byte(model), vector, limit)
}

func (m *items) Put(ns store.Namespace, item store.Item) error {
	const maxQueued = 1000
	if err := rules.CheckItem(ns, item.Key, item.Owner); err != nil {
		return err
	}
	vector := append([]float32(nil), item.Vector...) // copied like the body, as the statement is sent later
	space := m.lockNamespace(ns)
	m.queued.Queue(`
		insert into items values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict (space, tbl, key) do update
		set owner = excluded.owner, model = excluded.model, body = excluded.body, vector = excluded.vector`,
		space, int16(item.Table), []byte(item.Key), []byte(nskey.Key(ns)), []byte(item.Owner), []byte(item.Model),
		append([]byte{}, item.Body...), vector)
	if m.queued.Len() >= maxQueued {
		return m.flush()
	}
	return nil
}

func (m *items) Drop(ns store.Namespace, r store.Range) error {
	from, to := bounds(r)
	space := m.lockNamespace(ns)
	m.queued.Queue("delete from items where space = $1 and tbl = $2 and key >= $3 and key < $4", space, int16(r.Table), from, to)
	return nil
}

// Package postgres implements the PostgreSQL store, with the knowledge indexes and the
// mailbox that several machines share. Go programs open it through engine/store/postgres.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/keylock"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

const (
	defaultSchema = "graphrun"
	defaultPool   = 16

	// The first keys of our two-key advisory locks. format1.sql repeats holderLocks.
	holderLocks       = 26482
	migrationLocks    = 26483
	namespaceLocks    = 26484
	allNamespacesLock = 26485
)

// A DB is one schema of a PostgreSQL database. It is safe for concurrent use.
type DB struct {
	pool      *pgxpool.Pool
	unusable  error // set if the address is invalid
	schema    string
	name      string        // for messages: without credentials
	holder    int32         // identifies this process in leases
	term      time.Duration // of a lease
	maxOutage time.Duration // how long a call waits for a server that restarts or fails over

	hasConnected atomic.Bool            // the server has answered once, so an outage is worth waiting out
	format       atomic.Int64           // of the schema; 0 until it is known to exist
	pgvector     atomic.Pointer[string] // the extension's schema, once the table of embeddings exists
	threadLocks  keylock.Set[string]
	listener     listener

	lifetime context.Context // ends with Close
	stop     context.CancelFunc
}

// IsURL reports whether a database's address is one for Open.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// Open returns the database at a postgres:// URL, without connecting. The
// URL's parameter schema names the schema, which the first write creates.
func Open(address string) *DB {
	db := &DB{holder: rand.Int32(), term: leaseTerm, maxOutage: 30 * time.Second}
	db.lifetime, db.stop = context.WithCancel(context.Background())
	config, err := db.configure(address)
	if err == nil {
		db.pool, err = pgxpool.NewWithConfig(context.Background(), config)
	}
	if err != nil {
		db.unusable = fmt.Errorf("%w: %w", store.ErrUnusable, err)
	}
	return db
}

func (db *DB) configure(address string) (*pgxpool.Config, error) {
	// A parser's own message may quote the password.
	errAddress := errors.New("the address is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
		"with special characters percent-encoded and valid parameters")
	parsed, err := url.Parse(address)
	if err != nil || !IsURL(address) || strings.Contains(parsed.Path+parsed.Fragment, "@") {
		return nil, errAddress
	}
	query := parsed.Query()
	db.schema = cmp.Or(query.Get("schema"), defaultSchema)
	query.Del("schema")
	query.Set("pool_max_conns", cmp.Or(query.Get("pool_max_conns"), fmt.Sprint(defaultPool)))
	parsed.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	config, err := pgxpool.ParseConfig(parsed.String())
	if err != nil {
		return nil, errAddress
	}
	conn := config.ConnConfig
	db.name = fmt.Sprintf("PostgreSQL at %s:%d/%s", conn.Host, conn.Port, conn.Database)
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "graphrun")
	conn.RuntimeParams["search_path"] = pgx.Identifier{db.schema}.Sanitize()
	// A frozen process must not hold a namespace for ever.
	conn.RuntimeParams["idle_in_transaction_session_timeout"] = fmt.Sprint(leaseTerm.Milliseconds())
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf("select pg_advisory_lock_shared(%d, %d)", holderLocks, db.holder))
		if err == nil {
			db.hasConnected.Store(true)
		}
		return err
	}
	return config, nil
}

// Close ends the connections, and with them every lock.
func (db *DB) Close() error {
	db.stop()
	db.listener.running.Wait()
	if db.pool != nil {
		db.pool.Close()
	}
	return nil
}

// Erase implements store.Store. The bytes stay in the server's files until it
// vacuums them, and in its log and backups.
func (db *DB) Erase(ctx context.Context, user string) error {
	if err := rules.CheckErasure(user); err != nil {
		return err
	}
	if exists, err := db.exists(ctx); !exists {
		return err
	}
	return db.atomically(ctx, func(tx pgx.Tx) error {
		if err := deleteThreads(ctx, tx, "owner = $1", []byte(user)); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		_, err := tx.Exec(ctx, `
			with cached as (delete from cache where owner = $1), remembered as (delete from items where owner = $1),
				asked as (delete from requests where owner = $1 returning id)
			delete from events where request in (select id from asked)`, []byte(user))
		return err
	})
}

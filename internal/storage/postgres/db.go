// Package postgres implements the PostgreSQL store, with the knowledge indexes and the
// mailbox that several machines share. Go programs open it through engine/store/postgres.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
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

	// The first keys of our two-key advisory locks. The SQL files repeat holderLocks.
	holderLocks       = 26482
	migrationLocks    = 26483
	namespaceLocks    = 26484
	allNamespacesLock = 26485
)

// A DB is one schema of a PostgreSQL database. It is safe for concurrent use.
type DB struct {
	direct       *pgxpool.Pool
	pooled       func() (poolerConns, error) // used instead once hasPooler is set
	unusable     error                       // set if the address is invalid
	namedSchema  string                      // by the URL, if at all
	needsPrimary bool                        // unless the URL allows a standby
	name         string                      // for messages: without credentials
	id           int32                       // of this process; see holder
	term         time.Duration               // of a lease
	maxOutage    time.Duration               // how long a call waits for a server that restarts or fails over

	hasConnected atomic.Bool // the server has answered once, so an outage is worth waiting out
	hasPooler    atomic.Bool // the address leads to one, such as PgBouncer
	foundSchema  atomic.Pointer[string]
	format       atomic.Int64           // of the schema; 0 until it is known to exist
	indexed      atomic.Bool            // every thread is known to have its labels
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
	db := &DB{id: rand.Int32(), term: leaseTerm, maxOutage: 30 * time.Second}
	db.lifetime, db.stop = context.WithCancel(context.Background())
	db.pooled = sync.OnceValues(func() (poolerConns, error) { return openPooler(db.direct.Config()) })
	config, err := db.configure(address)
	if err == nil {
		db.direct, err = pgxpool.NewWithConfig(context.Background(), config)
	}
	if err != nil {
		db.unusable = fmt.Errorf("%w: %w", store.ErrUnusable, err)
	}
	return db
}

// Close ends the connections, and with them every lock. Behind a pooler, a lock that is still held runs out.
func (db *DB) Close() error {
	db.stop()
	db.listener.running.Wait()
	if db.direct != nil {
		db.direct.Close()
	}
	if db.hasPooler.Load() {
		conns, _ := db.pooled() // the error has been reported
		conns.close()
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
	return db.atomically(ctx, func(tx *pgx.Conn) error {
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

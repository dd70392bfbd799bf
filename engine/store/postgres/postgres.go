// Package postgres keeps a store in PostgreSQL, which many machines may share.
package postgres

import (
	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/postgres"
)

// Open returns the database at a postgres:// URL. The caller must close it.
//
// It connects on first use, so a wrong address or password shows there, as
// [store.ErrUnusable]. Once connected, a call waits up to 30 seconds for a
// server that is restarting or failing over.
//
// The URL may have libpq's usual parameters, and two more: schema, which the first
// write creates (by default graphrun), and pool_max_conns (by default 16).
// It may list several hosts, or lead to PgBouncer.
func Open(url string) store.Store { return postgres.Open(url) }

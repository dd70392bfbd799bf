package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// errPooler ends a connection that cannot keep settings and locks between transactions.
var errPooler = errors.New("the address now leads to a connection pooler; restart graphrun to use it")

func (db *DB) configure(address string) (*pgxpool.Config, error) {
	// A parser's own message may quote the password.
	errAddress := errors.New("the address is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
		"with special characters percent-encoded and valid parameters")
	// url.Parse would refuse a list of hosts whose last has no port.
	server, parameters, _ := strings.Cut(address, "?")
	_, afterScheme, _ := strings.Cut(server, "://")
	query, err := url.ParseQuery(parameters)
	if end := strings.IndexAny(afterScheme, "/#"); err != nil || !IsURL(address) || end >= 0 && strings.Contains(afterScheme[end:], "@") {
		return nil, errAddress
	}
	db.namedSchema = query.Get("schema")
	query.Del("schema")
	query.Set("pool_max_conns", cmp.Or(query.Get("pool_max_conns"), fmt.Sprint(defaultPool)))
	// After a failover the address, or the first of several, may be a standby's.
	target := cmp.Or(query.Get("target_session_attrs"), os.Getenv("PGTARGETSESSIONATTRS"), "read-write")
	query.Set("target_session_attrs", target)
	db.needsPrimary = target == "read-write" || target == "primary"
	config, err := pgxpool.ParseConfig(server + "?" + strings.ReplaceAll(query.Encode(), "+", "%20"))
	if err != nil {
		return nil, errAddress
	}
	conn := config.ConnConfig
	hosts := []string{net.JoinHostPort(conn.Host, fmt.Sprint(conn.Port))}
	for _, other := range conn.Fallbacks {
		hosts = append(hosts, net.JoinHostPort(other.Host, fmt.Sprint(other.Port)))
	}
	db.name = fmt.Sprintf("PostgreSQL at %s/%s", strings.Join(slices.Compact(hosts), ","), conn.Database)
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "graphrun")
	config.AfterConnect = db.startSession
	return config, nil
}

// startSession prepares a direct connection. PgBouncer would refuse the settings as startup parameters.
func (db *DB) startSession(ctx context.Context, conn *pgx.Conn) error {
	if err := db.findSchema(ctx, conn); err != nil {
		return err
	}
	// A pooler makes up the process id that it gives a client.
	direct, err := conn.Exec(ctx, fmt.Sprintf("select pg_advisory_lock_shared(%d, %d) where pg_backend_pid() = %d", holderLocks, db.id, conn.PgConn().PID()))
	if err != nil {
		return err
	}
	if direct.RowsAffected() == 0 {
		return errPooler
	}
	if _, err = conn.Exec(ctx, db.settings("session")); err == nil {
		db.hasConnected.Store(true)
	}
	return err
}

// settings returns the statements that set up a "session" or, for "local", a transaction.
// The timeout keeps a frozen process from holding a row or a namespace for ever.
func (db *DB) settings(scope string) string {
	return fmt.Sprintf("set %[1]s search_path = %[2]s; set %[1]s idle_in_transaction_session_timeout = %[3]d",
		scope, pgx.Identifier{db.schema()}.Sanitize(), leaseTerm.Milliseconds())
}

// acquire takes a connection. The first one shows whether there is a pooler.
func (db *DB) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if !db.hasPooler.Load() {
		conn, err := db.direct.Acquire(ctx)
		if !errors.Is(err, errPooler) {
			return conn, err
		}
		if db.hasConnected.Load() && !db.hasPooler.Load() {
			return nil, err // its leases would not be live without their advisory lock
		}
		db.hasPooler.Store(true)
	}
	conns, err := db.pooled()
	if err != nil {
		return nil, err
	}
	return conns.acquire(ctx)
}

// begin starts a transaction with a statement such as "begin".
func (db *DB) begin(ctx context.Context, conn *pgx.Conn, statement string) error {
	if !db.hasPooler.Load() {
		_, err := conn.Exec(ctx, statement)
		return err
	}
	// A connection to a pooler outlasts a failover, so each transaction may be on another server.
	standby, err := conn.Exec(ctx, statement+"; "+db.settings("local")+"; select where pg_is_in_recovery()")
	if err != nil {
		return err
	}
	if db.needsPrimary && standby.RowsAffected() > 0 {
		return pgconn.ErrReadOnlyConnection
	}
	db.hasConnected.Store(true) // only now, so that a pooler that allows no transactions is refused at once
	return nil
}

// withConn runs work on a connection, and again if that is lost. It rolls back whatever work leaves open.
func (db *DB) withConn(ctx context.Context, work func(*pgx.Conn) error) error {
	return db.retry(ctx, func() error {
		conn, err := db.acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release() // which closes a connection that is still in a transaction
		if err = work(conn.Conn()); isReadOnly(err) {
			_ = conn.Conn().Close(ctx) // the next one may reach the new primary
		} else if conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, "rollback")
		}
		return err
	})
}

// inTransaction runs work, and commits unless it fails.
func (db *DB) inTransaction(ctx context.Context, conn *pgx.Conn, work func(*pgx.Conn) error) error {
	err := db.begin(ctx, conn, "begin")
	if err == nil {
		err = work(conn)
	}
	if err == nil {
		_, err = conn.Exec(ctx, "commit")
	}
	return err
}

// isReadOnly reports a server that refuses writes, as a standby does.
func isReadOnly(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "25006" || errors.Is(err, pgconn.ErrReadOnlyConnection)
}

package postgres

import (
	"context"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

// byTransaction gives each transaction another server connection, with nothing left from the last.
const byTransaction = "pool_mode = transaction\nserver_round_robin = 1\nserver_reset_query_always = 1"

func eachPoolMode(t *testing.T, test func(t *testing.T, setting string)) {
	for name, setting := range map[string]string{"session": "", "transaction": byTransaction} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, setting)
		})
	}
}

func TestConformanceThroughPgBouncer(t *testing.T) {
	pgtest.Pooled(t, pgtest.URL(t))
	eachPoolMode(t, func(t *testing.T, setting string) {
		storetest.Run(t, func(t *testing.T) store.Store { return open(t, pgtest.Pooled(t, pgtest.URL(t), setting)) })
	})
}

func TestThroughPgBouncerALeaseNeedsNoConnection(t *testing.T) {
	address := pgtest.URL(t)
	pooled := pgtest.Pooled(t, address, byTransaction)
	holder := open(t, pooled)
	_, err := holder.Lock(t.Context(), "a", nil)
	storetest.Must(t, err)
	storetest.Must(t, holder.Close())
	pgtest.Exec(t, "update "+holder.schema()+".leases set expires_at = 'infinity'")
	for _, other := range []*DB{open(t, address), open(t, pooled)} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err = other.Lock(ctx, "a", cancel)
		storetest.Is(t, context.Canceled, err)
	}
	pgtest.Exec(t, "update "+holder.schema()+".leases set expires_at = now()")
	awaitLocked(t, open(t, pooled), false)
}

func TestProcessesTakeTurnsOnAPoolerWithNoConnectionToSpare(t *testing.T) {
	eachPoolMode(t, func(t *testing.T, setting string) {
		takeTurns(t, pgtest.Pooled(t, pgtest.URL(t), setting, "default_pool_size = 3"), 3, 4)
	})
}

func TestEventsWakeTheirFollowerThroughPgBouncer(t *testing.T) {
	eachPoolMode(t, func(t *testing.T, setting string) {
		address := pgtest.Pooled(t, pgtest.URL(t), setting)
		front, worker := open(t, address), open(t, address)
		storetest.Must(t, front.Post(t.Context(), "id", "ann", []byte("request")))
		wake, stop := front.Follow("id")
		defer stop()
		storetest.Must(t, worker.Publish(t.Context(), "id", []byte("token")))
		select {
		case <-wake:
		case <-time.After(time.Minute):
			t.Fatal("the follower was not woken")
		}
		events, err := front.Collect(t.Context(), "id")
		storetest.Must(t, err)
		storetest.Equal(t, [][]byte{[]byte("token")}, events)
	})
}

func TestPoolingByStatementIsRefused(t *testing.T) {
	wantRefusal(t, pgtest.Pooled(t, pgtest.URL(t), "pool_mode = statement"), "not allowed in statement pooling mode")
}

func TestAFullPoolIsNamed(t *testing.T) {
	address := pgtest.Pooled(t, pgtest.URL(t), "default_pool_size = 1")
	storetest.Must(t, open(t, address).migrate(t.Context()))
	wantRefusal(t, address+"&connect_timeout=1", "its pool may be full")
}

// newDatabase returns the address of an empty database, with no parameter schema.
func newDatabase(t *testing.T) string {
	address, err := url.Parse(pgtest.URL(t))
	storetest.Must(t, err)
	query := address.Query()
	name := query.Get("schema")
	pgtest.Exec(t, "create database "+name)
	t.Cleanup(func() { pgtest.Exec(t, "drop database "+name+" with (force)") })
	query.Del("schema")
	query.Set("application_name", "test") // so that callers can add parameters with &
	address.Path, address.RawQuery = "/"+name, query.Encode()
	return address.String()
}

// inPublic returns a database with a thread "a" in format 1, in the schema public. Each transaction is run after it.
func inPublic(t *testing.T, transactions ...string) string {
	address := newDatabase(t)
	conn, err := pgx.Connect(t.Context(), address)
	storetest.Must(t, err)
	defer conn.Close(t.Context())
	for i, sql := range transactions {
		if i == 0 {
			sql = "set search_path = public; create table format as select 1 as version;" + format1 +
				"insert into threads values ('a', default, '', '', '', '', 1, 0, now(), now(), '');" + sql
		}
		_, err = conn.Exec(t.Context(), sql)
		storetest.Must(t, err)
	}
	return address
}

func TestTablesThatAPoolerSentToPublicAreFound(t *testing.T) {
	address := inPublic(t, "create schema graphrun; create schema shop")
	for i, address := range []string{pgtest.Pooled(t, address, byTransaction), address, address + "&schema=shop", address + "&schema=public"} {
		revision, err := storetest.Append(t.Context(), open(t, address), "a", nil)
		storetest.Must(t, err)
		storetest.Equal(t, i+2, revision)
	}
}

func TestOtherTablesInPublicAreNotTaken(t *testing.T) {
	address := inPublic(t, "", "create schema graphrun; create schema shop")
	wantRefusal(t, address, "add schema=public to the address")
	for _, address := range []string{address + "&schema=shop", address + "&schema=graphrun", address} {
		db := open(t, address)
		storetest.Must(t, db.migrate(t.Context()))
		storetest.Equal(t, 0, len(storetest.Collect(t, db.List(t.Context(), store.Filter{}))))
	}
}

func TestAServerThatTurnsReadOnlyIsWaitedFor(t *testing.T) {
	address := newDatabase(t)
	name, _, _ := strings.Cut(address[strings.LastIndex(address, "/")+1:], "?")
	db := open(t, address+"&pool_max_conns=1")
	storetest.Must(t, db.exec(t.Context(), "set default_transaction_read_only = on"))
	_, err := storetest.Append(t.Context(), db, "a", nil) // on a new connection
	storetest.Must(t, err)

	pgtest.Exec(t, "alter database "+name+" set default_transaction_read_only = on")
	wantRefusal(t, address, "only a standby or a read-only server answers")
	storetest.Equal(t, 1, len(storetest.Collect(t, open(t, address+"&target_session_attrs=any").List(t.Context(), store.Filter{}))))
}

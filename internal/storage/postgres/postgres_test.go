package postgres

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func open(t *testing.T, address string) *DB {
	db := Open(address)
	t.Cleanup(func() { storetest.Must(t, db.Close()) })
	return db
}

func TestConformance(t *testing.T) {
	pgtest.URL(t)
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, pgtest.URL(t)+"&pool_max_conns=4") })
}

func TestReadingCreatesNothing(t *testing.T) {
	db := open(t, pgtest.URL(t))
	storetest.Equal(t, 0, len(storetest.Collect(t, db.List(t.Context(), store.Filter{}))))
	storetest.Equal(t, 0, pgtest.Exec(t, "select from pg_namespace where nspname = $1", db.schema()))
}

func TestProcessesStartAtOnceAndTakeTurns(t *testing.T) { takeTurns(t, pgtest.URL(t), 8, 1) }

// takeTurns has each of several processes write to the same threads, all at once.
func takeTurns(t *testing.T, address string, processes, threads int) {
	const turns = 10
	var db *DB
	var group sync.WaitGroup
	for range processes {
		own := open(t, address)
		for thread := range threads {
			group.Go(func() {
				for range turns {
					if _, err := storetest.Append(t.Context(), own, fmt.Sprint(thread), nil); err != nil {
						t.Error(err)
					}
				}
			})
		}
		db = own
	}
	group.Wait()
	for thread := range threads {
		revision, err := storetest.Append(t.Context(), db, fmt.Sprint(thread), nil)
		storetest.Must(t, err)
		storetest.Equal(t, processes*turns+1, revision)
	}
}

func TestRequestsAndEventsGoWithTheirThread(t *testing.T) {
	db, ctx := open(t, pgtest.URL(t)), t.Context()
	for _, thread := range []string{"gone", "kept"} {
		_, err := storetest.Append(ctx, db, thread, nil)
		storetest.Must(t, err)
		storetest.Must(t, db.Post(ctx, db.RequestID(thread, "key"), "ann", []byte("text")))
		storetest.Must(t, db.Publish(ctx, db.RequestID(thread, "key"), []byte("text")))
	}
	writer, err := db.Lock(ctx, "gone", nil)
	storetest.Must(t, err)
	defer writer.Unlock()
	storetest.Must(t, writer.Delete(ctx))
	storetest.Must(t, db.Publish(ctx, db.RequestID("gone", "key"), []byte("late")))
	storetest.Equal(t, 1, pgtest.Exec(t, "select from "+db.schema()+".requests"))
	storetest.Equal(t, 1, pgtest.Exec(t, "select from "+db.schema()+".events"))
	_, _, err = db.Open(ctx, db.RequestID("kept", "key"))
	storetest.Must(t, err)
}

func TestAStalledWriterCannotCommitLate(t *testing.T) {
	address := pgtest.URL(t)
	stalled, other := open(t, address), open(t, address)
	late, err := stalled.Lock(t.Context(), "a", nil)
	storetest.Must(t, err)
	late.(*lease).renewal.Stop()
	pgtest.Exec(t, "update "+stalled.schema()+".leases set expires_at = now()")

	successor, err := other.Lock(t.Context(), "a", nil)
	storetest.Must(t, err)
	first := store.Commit{Thread: store.Thread{ID: "a"}}
	storetest.Is(t, store.ErrConflict, late.Commit(t.Context(), first)) // by the lease
	storetest.Is(t, store.ErrConflict, late.Delete(t.Context()))
	storetest.Must(t, successor.Commit(t.Context(), first))
	successor.Unlock()
	storetest.Is(t, store.ErrConflict, late.Commit(t.Context(), first)) // by the revision
}

func TestALeaseIsRenewedAndDiesWithItsProcess(t *testing.T) {
	address := pgtest.URL(t)
	holder, other := open(t, address), open(t, address)
	holder.term = time.Second
	_, err := holder.Lock(t.Context(), "a", nil)
	storetest.Must(t, err)
	pgtest.Exec(t, "update "+holder.schema()+".leases set expires_at = now()")
	awaitLocked(t, other, true)

	pgtest.Exec(t, "update "+holder.schema()+".leases set expires_at = 'infinity'")
	storetest.Must(t, holder.Close())
	awaitLocked(t, other, false)
}

func awaitLocked(t *testing.T, db *DB, want bool) {
	t.Helper()
	for range 3000 {
		locked, err := db.Locked(t.Context(), "a")
		if storetest.Must(t, err); locked == want {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Fatalf("Locked never became %v", want)
}

func TestLostConnectionsLoseAndDoubleNothing(t *testing.T) {
	const turns = 200
	db := open(t, pgtest.URL(t))
	storetest.Must(t, db.migrate(t.Context()))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range turns {
			if revision, err := storetest.Append(t.Context(), db, "a", nil); err != nil || revision != i+1 {
				t.Errorf("turn %d gave revision %d, %v", i+1, revision, err)
				return
			}
		}
	}()
	for {
		select {
		case <-done:
			return
		case <-time.After(20 * time.Millisecond):
			pgtest.Exec(t, "select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory' and classid = $1 and objid = $2", holderLocks, uint32(db.id))
		}
	}
}

func TestAnUpdateMayTouchManyNamespaces(t *testing.T) {
	const users = 20_000
	db := open(t, pgtest.URL(t))
	storetest.Must(t, db.UpdateItems(t.Context(), func(w store.ItemWriter) (err error) {
		for i := 0; i < users && err == nil; i++ {
			err = w.Put(store.Namespace{"users", fmt.Sprint(i)}, store.Item{Key: "k"})
		}
		return err
	}))
	storetest.Must(t, db.ReadItems(t.Context(), func(items store.Items) error {
		storetest.Equal(t, users, len(storetest.Collect(t, items.Namespaces(store.Namespace{"users"}, nil))))
		return nil
	}))
}

func TestANewerFormatIsRefused(t *testing.T) {
	address := pgtest.URL(t)
	db := open(t, address)
	storetest.Must(t, db.migrate(t.Context()))
	pgtest.Exec(t, "update "+db.schema()+".format set version = 99")
	wantRefusal(t, address, "has format 99")
}

func TestWithoutPgvectorSearchingSaysWhatToInstall(t *testing.T) {
	db := open(t, newDatabase(t))
	storetest.Must(t, db.exec(t.Context(), "drop extension vector"))

	err := db.ReadItems(t.Context(), func(items store.Items) error {
		_, err := items.Nearest(store.Namespace{"n"}, 0, "m", []float32{1}, 1)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "needs pgvector") {
		t.Errorf("got %v", err)
	}
}

func TestAWrongPasswordIsNamedButNotShown(t *testing.T) {
	address, err := url.Parse(pgtest.URL(t))
	storetest.Must(t, err)
	address.User = url.UserPassword(address.User.Username(), "hunter2")
	wantRefusal(t, address.String(), "password authentication failed")
}

// startBrokenServer returns the address of a server that hangs up on everyone, and how often it has.
func startBrokenServer(t *testing.T) (host string, connections *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	storetest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	connections = new(atomic.Int64)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			conn.Close()
		}
	}()
	return listener.Addr().String(), connections
}

func TestOnlyAServerThatHasAnsweredIsRetried(t *testing.T) {
	host, connections := startBrokenServer(t)
	db := open(t, "postgres://ann@"+host+"/shop?sslmode=disable")
	_, err := db.Locked(t.Context(), "a")
	storetest.Is(t, store.ErrUnusable, err)
	storetest.Equal(t, 1, connections.Swap(0))

	db.hasConnected.Store(true)
	db.maxOutage = time.Second
	_, err = db.Locked(t.Context(), "a")
	storetest.Is(t, store.ErrUnusable, err)
	storetest.Equal(t, true, connections.Load() > 1)
}

func TestRetryingStopsAtSuccessOrAtAnErrorThatWouldComeAgain(t *testing.T) {
	host, _ := startBrokenServer(t)
	db := open(t, "postgres://ann@"+host+"/shop")
	db.hasConnected.Store(true)
	deadlock, denied := &pgconn.PgError{Code: "40P01"}, &pgconn.PgError{Code: "42501"}
	for name, c := range map[string]struct {
		tries []error
		want  error
	}{
		"an outage that ends":       {[]error{io.EOF, deadlock, nil}, nil},
		"a refusal":                 {[]error{io.EOF, denied}, store.ErrUnusable},
		"a conflict":                {[]error{store.ErrConflict}, store.ErrConflict},
		"the caller's own error":    {[]error{callerError{io.EOF}}, io.EOF},
		"a commit that may be done": {[]error{backoff.Permanent(io.EOF)}, store.ErrUnusable},
	} {
		tries := 0
		err := db.retry(t.Context(), func() error {
			tries++
			return c.tries[tries-1]
		})
		if !errors.Is(err, c.want) || tries != len(c.tries) {
			t.Errorf("%s: got %v after %d tries", name, err, tries)
		}
	}
}

func TestAWrongAddressIsNamedWithoutItsPassword(t *testing.T) {
	host, _ := startBrokenServer(t)
	wantRefusal(t, "postgres://ann:hunter2@"+host+"/shop", "PostgreSQL at "+host+"/shop")
	wantRefusal(t, "postgres://ann:hunter2%zz@"+host+"/shop", "percent-encoded")
	wantRefusal(t, "postgres://ann:12/hunter2@"+host+"/shop", "percent-encoded")
	wantRefusal(t, "postgres://ann:hunter2@"+host+"/shop?sslmode=sometimes", "valid parameters")
}

func TestHostsMayBeListedWithOrWithoutPorts(t *testing.T) {
	for hosts, want := range map[string]string{
		"127.0.0.1:1,127.0.0.2:2": "127.0.0.1:1,127.0.0.2:2",
		"127.0.0.1:1,127.0.0.2":   "127.0.0.1:1,127.0.0.2:5432",
		"[::1]:1,[::1]:2":         "[::1]:1,[::1]:2",
	} {
		storetest.Equal(t, "PostgreSQL at "+want+"/shop", open(t, "postgres://ann:a%40b@"+hosts+"/shop").name) // it does not connect
	}
}

func wantRefusal(t *testing.T, address, want string) {
	t.Helper()
	_, err := open(t, address).Lock(t.Context(), "a", nil)
	storetest.Is(t, store.ErrUnusable, err)
	if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %q; want it to contain %q, and no password", err, want)
	}
}

package format1

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt"
	"github.com/graphrun/graphrun/internal/testkit/dbfixture"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
)

// formatOfFile reads the version where the first release looks for it.
func formatOfFile(t *testing.T, path string) (format string) {
	t.Helper()
	raw, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true})
	must(t, err)
	must(t, errors.Join(raw.View(func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte("graphrun")).ForEach(func(key, _ []byte) error {
			format += string(key)
			return nil
		})
	}), raw.Close()))
	return format
}

// schema returns the name of the agency's schema, or "" if its database is a file.
func (a *agency) schema() string {
	_, schema, _ := strings.Cut(a.db, "schema=")
	return schema
}

func (a *agency) connect() *pgx.Conn {
	conn, err := pgx.Connect(a.Context(), os.Getenv(pgtest.Variable))
	must(a.T, err)
	a.Cleanup(func() { must(a.T, conn.Close(context.Background())) })
	return conn
}

func (a *agency) query(sql string, args ...any) (result string) {
	a.Helper()
	must(a.T, a.connect().QueryRow(a.Context(), sql, args...).Scan(&result))
	return result
}

func (a *agency) format() string {
	a.Helper()
	if a.schema() == "" {
		return formatOfFile(a.T, a.db)
	}
	return a.query("select version::text from " + a.schema() + ".format")
}

// contents returns the file's bytes, or the rows of the schema. It leaves out
// knowledge indexes, which are a cache, and which a file keeps in a folder beside it.
func (a *agency) contents() string {
	if a.schema() == "" {
		return string(readFile(a.T, a.db))
	}
	return a.query(`
		select string_agg(query_to_xml(format('select xmin, * from %I.%I order by ctid', schemaname, tablename), true, false, '')::text, '' order by tablename)
		from pg_tables where schemaname = $1 and tablename not like 'index%'`, a.schema())
}

func TestCommandsThatOnlyReadChangeNothing(t *testing.T) {
	inEachStore(t, func(t *testing.T, a *agency) {
		commands := []string{
			"threads list", "threads show killed", "threads show approval --at 0", "threads history killed", "threads trace failed",
			"memory list --user done", "memory get trip-1 --user done", "memory search Oslo --user done", "memory history trip-1 --user done",
			"db check", "db export", "db export --user done",
			"graph trips.yaml --thread mixed", "diff trips.yaml trips.yaml --replay --strict --db " + a.db, "validate trips.yaml", "search trip.yaml trams",
			"resume trips.yaml --thread done",
		}
		if a.schema() == "" {
			commands = append(commands, "db backup copy.db")
		}
		refused := []string{"resume trips.yaml --thread nobody", "threads delete nobody"}
		before := a.contents()
		for _, command := range slices.Concat(commands, refused) {
			codes := []int{exitDone}
			if slices.Contains(refused, command) {
				codes = []int{exitFailed, exitRefused}
			}
			if a.run(codes, strings.Fields(command)...); a.contents() != before {
				t.Fatalf("%s changed the database", command)
			}
		}
		same(t, "the format", a.format(), "1")
		if *released != "" {
			a.withReleased().finish("mixed")
		}
	})
}

// The first release compares these versions with its own. With -released, it is run too.
func TestFormat2IsMarkedSoThatTheFirstReleaseRefusesIt(t *testing.T) {
	inEachStore(t, func(t *testing.T, a *agency) {
		a.output("memory", "put", "--text", "The first write")
		same(t, "the format", a.format(), "2")
		dump, exported := filepath.Join(t.TempDir(), "dump"), a.output("db", "export")
		first, _, _ := bytes.Cut(exported, []byte("\n"))
		same(t, "the dump's first line", string(first), `{"graphrun_dump":2}`)
		if *released == "" {
			return
		}
		must(t, os.WriteFile(dump, exported, 0o600))
		old, before := a.withReleased(), a.contents()
		for command, want := range map[string]string{
			"threads list": "format 2", "resume trips.yaml --thread mixed": "format 2", "memory put --text x": "format 2",
			"db import " + dump + " --db fresh.db": "version 2",
		} {
			refusal := old.run([]int{exitFailed, exitRefused}, strings.Fields(command)...).stderr.String()
			if t.Log(refusal); !strings.Contains(refusal, want) {
				t.Errorf("%s does not name %s", command, want)
			}
		}
		same(t, "the database is unchanged", a.contents() == before, true)
	})
}

// bbolt writes a commit's pages first and its header last, so these are the files that a kill can leave.
func TestAFileIsWholeWhereverItsFirstCommitStops(t *testing.T) {
	const pageSize, headerPages = 4096, 2
	a := tripsInAFile(t)
	before := readFile(t, a.db)
	db := bolt.Open(a.db)
	must(t, errors.Join(db.PutCached(t.Context(), store.Entry{Key: "the first write"}), db.Close()))
	same(t, "the format after the whole commit", a.format(), "2")
	after := readFile(t, a.db)

	partial := append(slices.Clone(before), make([]byte, len(after)-len(before))...)
	written := 0
	for at := headerPages * pageSize; at < len(after); at += pageSize {
		if page := after[at : at+pageSize]; !bytes.Equal(partial[at:at+pageSize], page) {
			copy(partial[at:], page)
			written++
			must(t, os.WriteFile(a.db, partial, 0o600))
			same(t, fmt.Sprint("the format after page ", written), a.format(), "1")
			a.output("db", "check")
		}
	}
	same(t, "the commit wrote pages", written > 0, true)
	a.expectWhole()
	a.expectToFinish(stoppedRuns[1])
	same(t, "the format in the end", a.format(), "2")
}

func (a *agency) waitUntil(what string, reached func() bool) {
	a.Helper()
	for deadline := time.Now().Add(time.Minute); !reached(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			a.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestASchemaIsWholeIfItsMigrationIsKilled(t *testing.T) {
	a := tripsInPostgreSQL(t)
	// Holding the version's row stops the migration inside its transaction.
	holder := a.connect()
	_, err := holder.Exec(t.Context(), "begin; select from "+a.schema()+".format for update")
	must(t, err)
	p := a.start("resume", "trips.yaml", "--thread", "killed")
	a.waitUntil("the migration has begun", func() bool {
		return pgtest.Exec(t, "select from pg_stat_activity where $1 = any(pg_blocking_pids(pid))", int32(holder.PgConn().PID())) > 0
	})
	p.kill()
	_, err = holder.Exec(t.Context(), "rollback")
	must(t, err)

	same(t, "the format after the kill", a.format(), "1")
	a.expectWhole()
	a.expectToFinish(stoppedRuns[4])
	same(t, "the format in the end", a.format(), "2")
}

func TestAnImportThatIsKilledCanBeRunAgain(t *testing.T) {
	a, dump := newAgency(t, filepath.Join(t.TempDir(), "db")), dbfixture.Copy(t, tripsDump)
	// Holding one thread's lock stops the import after it has written the others.
	db := bolt.Open(a.db)
	_, err := db.Lock(t.Context(), "approval", nil)
	must(t, err)
	p := a.start("db", "import", dump)
	a.waitUntil("the import has written a thread", func() bool {
		return db.Read(t.Context(), "done", func(store.Thread, store.Records) error { return nil }) == nil
	})
	p.kill()
	must(t, db.Close())

	a.run([]int{exitFailed, exitRefused}, "threads", "show", "approval")
	a.output("db", "import", dump)
	a.expectWhole()
	a.expectToFinish(stoppedRuns[1])
}

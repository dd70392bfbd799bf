package postgres

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/testkit/pgtest"
	"github.com/graphrun/graphrun/internal/testkit/storetest"
)

func TestThreadsOfFormat1AreSearchedAndThenIndexed(t *testing.T) {
	const count = 1500
	address, ctx := pgtest.URL(t), t.Context()
	db := open(t, address)
	// Only the oldest three have failed, and are on trial.
	pgtest.Exec(t, fmt.Sprintf(`
		create schema if not exists %[1]s; set search_path = %[1]s; create table format as select 1 as version; %[2]s
		insert into threads (id, flow, owner, status, head, revision, writer, created_at, updated_at, body)
		select i::text::bytea, 'chat', 'ann', case when i < 3 then 'failed' else 'done' end::bytea, '', 1, 0, now(), to_timestamp(i),
			case when i < 3 then '\x%[3]x' else '\x%[4]x' end::bytea
		from generate_series(0, %[5]d) i`,
		db.schema(), format1, storetest.Body(map[string]any{"plan": "trial"}), storetest.Body(map[string]any{"plan": "paid"}), count-1))
	trial, paid := storetest.Labelled("plan", "trial"), storetest.Labelled("plan", "paid")
	wantFound := func() {
		t.Helper()
		storetest.Equal(t, 3, len(storetest.Collect(t, db.List(ctx, store.Filter{User: "ann", Labels: trial}))))
		storetest.Equal(t, count-3, len(storetest.Collect(t, db.List(ctx, store.Filter{Status: "done", Labels: paid}))))
	}
	wantFound()
	_, err := storetest.Append(ctx, db, "1", nil)
	storetest.Must(t, err)
	wantFound()
	storetest.Must(t, db.Tidy(ctx))
	wantFound()
	storetest.Equal(t, true, db.indexed.Load())

	storetest.Must(t, db.atomically(ctx, func(tx *pgx.Conn) error {
		rowsRead := func() (n int) {
			storetest.Must(t, tx.QueryRow(ctx, "select sum(pg_stat_get_xact_tuples_returned(oid))::int from pg_class where relnamespace = $1::text::regnamespace", db.schema()).Scan(&n))
			return n
		}
		before, found := rowsRead(), 0
		err := tx.QueryRow(ctx, "select count(*) from find_threads('{owner, flow, status, label}', $1, 16)", byteStrings([]string{"ann", "chat", "failed", trial[0]})).Scan(&found)
		if read := rowsRead() - before; found != 3 || read == 0 || read > 100 {
			t.Errorf("found %d threads by reading %d rows", found, read)
		}
		return err
	}))

	storetest.Must(t, db.Erase(ctx, "ann"))
	storetest.Equal(t, 0, pgtest.Exec(t, "select from "+db.schema()+".thread_labels"))
}

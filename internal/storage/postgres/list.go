package postgres

import (
	"context"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/labels"
)

const (
	firstIDs = 16   // how many ids List looks up before it knows that the caller wants more
	mostIDs  = 1024 // the most that it looks up before it takes all
	pageSize = 256
)

// List implements store.Threads. If the caller reads past the first ids, it looks up
// more from the start, because continuing from the last would miss a thread that was updated meanwhile.
func (db *DB) List(ctx context.Context, filter store.Filter) iter.Seq2[store.Thread, error] {
	return func(yield func(store.Thread, error) bool) {
		listed := map[string]bool{}
		for limit, complete := firstIDs, false; !complete; limit *= 8 {
			ids, err := db.threadIDs(ctx, filter, limit)
			if err != nil {
				yield(store.Thread{}, err)
				return
			}
			complete = len(ids) < limit || limit > mostIDs
			ids = slices.DeleteFunc(ids, func(id []byte) bool {
				seen := listed[string(id)]
				listed[string(id)] = true
				return seen
			})
			if !db.yieldThreads(ctx, ids, filter, yield) {
				return
			}
		}
	}
}

func (db *DB) yieldThreads(ctx context.Context, ids [][]byte, filter store.Filter, yield func(store.Thread, error) bool) bool {
	// The offset keeps the planner from joining, for which it may read the whole table.
	const byID = "select t.* from unnest($1::bytea[]) with ordinality page (wanted, place), lateral (" + selectThreads + "where id = wanted offset 0) t order by place"
	for page := range slices.Chunk(ids, pageSize) {
		rows, err := query(ctx, db, readThread, byID, page)
		if err != nil {
			yield(store.Thread{}, err)
			return false
		}
		for _, row := range rows {
			if filter.Matches(&row.Thread) && !yield(row.Thread, nil) {
				return false
			}
		}
	}
	return true
}

// threadIDs returns the ids of the latest threads that may match: up to limit or, if that is over mostIDs, all.
func (db *DB) threadIDs(ctx context.Context, filter store.Filter, limit int) ([][]byte, error) {
	indexed, err := db.isIndexed(ctx)
	if err != nil {
		return nil, err
	}
	if !indexed {
		filter.Labels = nil
	}
	var kinds, names []string
	add := func(kind, name string) {
		if name != "" {
			kinds, names = append(kinds, kind), append(names, name)
		}
	}
	for _, label := range filter.Labels {
		add("label", label)
	}
	add("owner", filter.User)
	add("status", filter.Status)
	add("flow", filter.Flow)
	if indexed && len(kinds) > 0 && limit <= mostIDs {
		return query(ctx, db, pgx.RowTo[[]byte], "select find_threads($1, $2, $3)", kinds, byteStrings(names), limit)
	}
	// Planned for its arguments each time, so that a filter can use its index.
	sql := "select id from threads where ($1::bytea = '' or flow = $1) and ($2::bytea = '' or owner = $2) and ($3::bytea = '' or status = $3)"
	args := []any{pgx.QueryExecModeCacheDescribe, []byte(filter.Flow), []byte(filter.User), []byte(filter.Status), nil}
	if limit <= mostIDs {
		args[len(args)-1] = limit
	}
	if len(filter.Labels) > 0 {
		sql, args = sql+" and labels @> $5", append(args, byteStrings(filter.Labels))
	}
	return query(ctx, db, pgx.RowTo[[]byte], sql+" order by updated_at desc, id desc limit $4", args...)
}

// byteStrings never returns nil, which would be null.
func byteStrings(texts []string) [][]byte {
	list := make([][]byte, len(texts))
	for i, text := range texts {
		list[i] = []byte(text)
	}
	return list
}

// isIndexed is false in a schema of format 1, and after its migration until Tidy has labelled its threads.
func (db *DB) isIndexed(ctx context.Context) (bool, error) {
	if db.indexed.Load() {
		return true, nil
	}
	if _, err := db.exists(ctx); err != nil || db.format.Load() < int64(len(migrations)) {
		return false, err
	}
	unlabelled, err := query(ctx, db, into(), "select from threads where labels is null order by id limit 1")
	if err == nil && len(unlabelled) == 0 {
		db.indexed.Store(true)
	}
	return db.indexed.Load(), err
}

// Tidy implements store.Store. It migrates a schema of format 1.
func (db *DB) Tidy(ctx context.Context) error {
	if exists, err := db.exists(ctx); !exists {
		return err
	}
	if err := db.migrate(ctx); err != nil {
		return err
	}
	for from := []byte{}; ; {
		rows, err := query(ctx, db, readThread, selectThreads+"where labels is null and id >= $1 order by id limit $2", from, pageSize)
		if err != nil || len(rows) == 0 {
			return err
		}
		err = db.run(ctx, func(conn *pgx.Conn) error {
			var batch pgx.Batch
			for _, row := range rows { // a thread that was updated meanwhile has its labels
				batch.Queue("update threads set labels = $2 where id = $1 and labels is null", []byte(row.ID), byteStrings(labels.Of(row.Body)))
			}
			return conn.SendBatch(ctx, &batch).Close()
		})
		if err != nil {
			return err
		}
		from = []byte(rows[len(rows)-1].ID)
	}
}

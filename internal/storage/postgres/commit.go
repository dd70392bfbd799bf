package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// Commit implements store.Writer.
func (l *lease) Commit(ctx context.Context, c store.Commit) error {
	h := &c.Thread
	err := cmp.Or(ctx.Err(), rules.CheckThread(l.thread, h.ID, h.User, h.Revision, c.Restore), rules.CheckKeys(c.Put, func(r *store.Record) string { return r.Key }))
	if err != nil {
		return err
	}
	expected, next := rules.Revisions(h.Revision, c.Restore)
	if l.isReleased() {
		return store.ErrConflict
	}
	if err := l.db.migrate(ctx); err != nil {
		return err
	}
	args := []any{
		[]byte(h.ID), l.token, l.db.holder, l.db.term, expected, next,
		[]byte(h.Flow), []byte(h.User), []byte(h.Status), []byte(h.Head), h.CreatedAt, h.UpdatedAt, notNull(h.Body),
	}
	args = append(append(args, dropColumns(c.Drop)...), putColumns(c.Put)...)

	tries := 0
	return l.db.retry(ctx, func() error {
		var committed bool
		err := l.db.pool.QueryRow(ctx,
			"select commit_thread($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)", args...).Scan(&committed)
		if tries++; err == nil && !committed && tries > 1 {
			// An earlier try may have committed, and lost the connection before the reply.
			err = l.db.pool.QueryRow(ctx, "select exists (select from threads where id = $1 and revision = $2 and writer = $3)",
				[]byte(h.ID), next, l.token).Scan(&committed)
		}
		if err == nil && !committed {
			return store.ErrConflict
		}
		return err
	})
}

func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

func dropColumns(ranges []store.Range) []any {
	tables, from, to := make([]int16, len(ranges)), make([][]byte, len(ranges)), make([][]byte, len(ranges))
	for i, r := range ranges {
		tables[i] = int16(r.Table)
		from[i], to[i] = bounds(r)
	}
	return []any{tables, from, to}
}

// putColumns keeps the last of several records with one key, since a statement
// may write a row only once.
func putColumns(records []store.Record) []any {
	type place struct {
		table store.Table
		key   string
	}
	row := make(map[place]int, len(records))
	tables, keys, bodies := []int16{}, [][]byte{}, [][]byte{}
	for _, r := range records {
		if i, repeated := row[place{r.Table, r.Key}]; repeated {
			bodies[i] = notNull(r.Body)
			continue
		}
		row[place{r.Table, r.Key}] = len(keys)
		tables, keys, bodies = append(tables, int16(r.Table)), append(keys, []byte(r.Key)), append(bodies, notNull(r.Body))
	}
	return []any{tables, keys, bodies}
}

// Delete implements store.Writer.
func (l *lease) Delete(ctx context.Context) error {
	if l.isReleased() {
		return store.ErrConflict
	}
	return l.db.atomically(ctx, func(tx pgx.Tx) error {
		if taken, err := l.take(ctx, tx); err != nil {
			return err
		} else if !taken {
			return store.ErrConflict
		}
		if err := deleteThreads(ctx, tx, "id = $1", []byte(l.thread)); err != nil {
			return err
		}
		return deleteRequests(ctx, tx, l.thread)
	})
}

// deleteThreads takes two statements, so that the second also sees the records
// of a commit that the first had to wait for.
func deleteThreads(ctx context.Context, tx pgx.Tx, condition string, arg []byte) error {
	rows, _ := tx.Query(ctx, "delete from threads where "+condition+" returning serial", arg)
	serials, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	if len(serials) == 0 {
		return store.ErrNotFound
	}
	_, err = tx.Exec(ctx, "delete from records where thread = any($1)", serials)
	return err
}

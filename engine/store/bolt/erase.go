package bolt

import (
	"context"
	"math"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// Erase implements store.Store. It then compacts the file, because deleted
// bytes stay in free pages. If it is interrupted, calling it again finishes the job.
func (db *DB) Erase(ctx context.Context, user string) error {
	if err := rules.CheckErasure(user); err != nil {
		return err
	}
	if db.missing() {
		return nil
	}
	steps := []func(root *tree) error{
		inThreads(func(threads, recent *tree) error { return eraseThreads(threads, recent, user) }),
		inBucket(itemsBucket, func(t *tree) error { return eraseItems(&items{tree: t}, user) }),
		inBucket(cacheBucket, func(cache *tree) error {
			_, err := removeEntries(cache, func(e *store.Entry) bool { return e.Owner == user })
			return err
		}),
	}
	err := db.update(ctx, func(root *tree) error {
		for _, step := range steps {
			if err := step(root); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return db.Compact(ctx)
}

func eraseThreads(threads, recent *tree, user string) error {
	ids, err := searchIndex(recent, store.Filter{User: user}, math.MaxInt)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := deleteThread(threads, recent, id); err != nil {
			return err
		}
	}
	return nil
}

func eraseItems(m *items, user string) error {
	var namespaces []store.Namespace
	for ns, err := range m.Namespaces(nil) {
		if err != nil {
			return err
		}
		namespaces = append(namespaces, ns)
	}
	for _, ns := range namespaces {
		tables, err := m.Tables(ns)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if err := eraseTable(m, ns, table, user); err != nil {
				return err
			}
		}
		clear(m.open)
	}
	return nil
}

// eraseTable drops each run of the user's items as one range.
func eraseTable(m *items, ns store.Namespace, table store.Table, user string) error {
	var runs []store.Range
	inRun := false
	for item, err := range m.Scan(ns, store.Range{Table: table}) {
		switch {
		case err != nil:
			return err
		case item.Owner == user && !inRun:
			runs = append(runs, store.Range{Table: table, From: item.Key})
		case item.Owner != user && inRun:
			runs[len(runs)-1].To = item.Key
		}
		inRun = item.Owner == user
	}
	for _, run := range runs {
		if err := m.Drop(ns, run); err != nil {
			return err
		}
	}
	return nil
}

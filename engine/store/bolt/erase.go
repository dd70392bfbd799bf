package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/pace"
	"github.com/graphrun/graphrun/internal/storage/rules"
)

// Erase implements store.Store. It works in short transactions, and then overwrites
// the free pages, which hold what it has deleted and what was deleted before.
func (db *DB) Erase(ctx context.Context, user string) error {
	if err := rules.CheckErasure(user); err != nil {
		return err
	}
	if db.missing() {
		return nil
	}
	threads := func(ctx context.Context) error { return db.eraseThreads(ctx, user) }
	for _, stage := range []func(context.Context) error{
		threads, // first, so that their runs stop writing, and none is left without its files
		func(ctx context.Context) error { return db.eraseItems(ctx, user) },
		func(ctx context.Context) error {
			_, err := db.removeEntries(ctx, func(e *store.Entry) bool { return e.Owner == user })
			return err
		},
		threads, // a run that was queued may have made one before its request was erased
		db.emptyTrash,
		db.scrub,
	} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (db *DB) eraseThreads(ctx context.Context, user string) error {
	return pace.Repeat(ctx, func() (done bool, err error) {
		err = db.update(ctx, inThreads(func(threads, recent *tree) error {
			var ids []string
			done = true
			budget := recent.tx.sharedBudget()
			for entry, err := range recent.entries(withPrefix(userList(user))) {
				if err != nil {
					return err
				}
				if done = !budget.Exhausted(); !done {
					break
				}
				ids = append(ids, indexedID(entry.key))
				budget.Spend(2 * pace.Remove) // its header, tables and index entries
			}
			for _, id := range ids {
				if err := deleteThread(threads, recent, id); err != nil {
					return err
				}
			}
			return nil
		}))
		return done, err
	})
}

// An itemPlace is how far an erasure has come.
type itemPlace struct {
	table []byte // its name; nil at the start and at the end
	key   string
}

func (db *DB) eraseItems(ctx context.Context, user string) error {
	var from itemPlace
	return pace.Repeat(ctx, func() (done bool, err error) {
		var next itemPlace
		err = db.update(ctx, inBucket(itemsBucket, func(t *tree) error {
			var owned []ownedRange
			var err error
			if owned, next, err = findOwned(t, user, from); err != nil {
				return err
			}
			m := &items{tree: t}
			for _, r := range owned {
				if err := m.Drop(r.ns, r.Range); err != nil {
					return err
				}
			}
			m.settle()
			return m.err
		}))
		from = next
		return next.table == nil, err
	})
}

type ownedRange struct {
	ns store.Namespace
	store.Range
}

// findOwned returns the user's items from one place up to the next.
func findOwned(t *tree, user string, from itemPlace) (owned []ownedRange, next itemPlace, err error) {
	budget := t.tx.sharedBudget()
	for entry, err := range t.ownedBy(Damage{}).entries(span{from: from.table}) {
		if err != nil {
			return nil, next, err
		}
		ns := nskey.Parse(string(entry.key))
		if len(entry.key) != len(nskey.Key(ns))+1 {
			continue // vectors go with their items
		}
		r := store.Range{Table: store.Table(entry.key[len(entry.key)-1])}
		if bytes.Equal(entry.key, from.table) {
			r.From = from.key
		}
		if budget.Exhausted() {
			return owned, itemPlace{slices.Clone(entry.key), r.From}, nil
		}
		table, err := t.ownedBy(Damage{Namespace: ns}).require(entry.key)
		if err != nil {
			return nil, next, err
		}
		runs, rest, err := ownedRuns(table, r, user, budget)
		for _, run := range runs {
			owned = append(owned, ownedRange{ns, run})
		}
		if rest != "" || err != nil {
			return owned, itemPlace{slices.Clone(entry.key), rest}, err
		}
	}
	return owned, next, nil
}

// ownedRuns returns each run of the user's items in r as one range, and the key to go on from, if any.
func ownedRuns(table *tree, r store.Range, user string, budget *pace.Budget) (runs []store.Range, rest string, err error) {
	// A table that is no longer than this goes whole, so that no file is left with only some of its parts.
	const together = 256
	owner := append(binary.AppendUvarint(nil, uint64(len(user))), user...) // as encodeItem begins
	seen, inRun := 0, false
	for entry, err := range table.entries(rowSpan(r)) {
		var value []byte
		if err == nil {
			value, err = table.peek(entry)
		}
		if err != nil {
			return nil, "", err
		}
		stop := seen >= together && budget.Exhausted()
		owns := !stop && bytes.HasPrefix(value, owner)
		switch {
		case owns && seen == 0:
			runs = append(runs, r)
		case owns && !inRun:
			runs = append(runs, store.Range{Table: r.Table, From: entry.name()})
		case !owns && inRun:
			runs[len(runs)-1].To = entry.name()
		}
		if stop {
			return runs, entry.name(), nil
		}
		if budget.Spend(pace.Read); owns {
			budget.Spend(pace.Cost(pace.Remove, len(value)))
		}
		seen, inRun = seen+1, owns
	}
	return runs, "", nil
}

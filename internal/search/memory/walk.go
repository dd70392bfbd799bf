package memory

import (
	"cmp"
	"slices"
	"sync"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// A walk finds what to erase in some namespaces, in steps that each fit in a short
// transaction. A key is never split between two steps. A step returns a new walk, so that it can be tried again.
type walk struct {
	client   *Client
	prefix   store.Namespace
	only     string              // if set, the one key to look at
	touches  func(*version) bool // true of some version of each key that split takes from
	split    func(history) erasure
	receipts bool // the stale ones go too

	// Where the next step begins.
	spaces []store.Namespace
	table  int // in walkedTables
	from   string

	found []erasure // by the latest step
}

// The history comes after the records, which take their own history with them.
var walkedTables = [...]store.Table{tableFacts, tableTurns, tableHistory, tableReceipts}

// spacesPerStep is as many as PostgreSQL locks one by one. For more it would hold up the writers of all.
const spacesPerStep = 32

func (w walk) done() bool { return len(w.spaces) == 0 }

// step is a step that changes nothing.
func (w walk) step(items store.Items) (walk, error) {
	err := w.advance(items, func([]erasure, []string) error { return nil })
	return w, err
}

// erase is a step that erases what it finds.
func (w walk) erase(items store.ItemWriter) (walk, error) {
	err := w.advance(items, func(found []erasure, staleReceipts []string) (err error) {
		for _, e := range found {
			err = cmp.Or(err, e.erase(items))
		}
		for _, key := range staleReceipts {
			err = cmp.Or(err, items.Drop(w.spaces[0], store.Only(tableReceipts, key)))
		}
		return err
	})
	return w, err
}

// advance passes on what it finds after each scan, since nothing may be written during one.
func (w *walk) advance(items store.Items, use func(found []erasure, staleReceipts []string) error) error {
	w.found = nil
	if w.only != "" {
		record, _, err := current(items, w.prefix, w.only)
		if err == nil {
			_, err = w.consider(items, w.only, record, true)
		}
		if w.spaces = nil; err != nil {
			return err
		}
		return use(w.found, nil)
	}
	budget := pace.NewBudget(1)
	for spaces := 0; !w.done() && spaces < spacesPerStep && !budget.Exhausted(); {
		before := len(w.found)
		stale, ended, err := w.scan(items, budget)
		if err == nil {
			err = use(w.found[before:], stale)
		}
		if err != nil || !ended {
			return err
		}
		if w.table, w.from = w.table+1, ""; w.table == len(walkedTables) {
			w.spaces, w.table = w.spaces[1:], 0
			spaces++
		}
	}
	return nil
}

// scan goes through a table until that or the budget ends, and returns any stale receipts.
func (w *walk) scan(items store.Items, budget *pace.Budget) (stale []string, ended bool, err error) {
	ns, table := w.spaces[0], walkedTables[w.table]
	if table == tableReceipts && !w.receipts {
		return nil, true, nil
	}
	budget.Spend(pace.Remove) // beginning a scan takes about as long
	hasHistory := sync.OnceValue(func() bool {
		for range items.Scan(ns, store.Range{Table: tableHistory}) {
			return true
		}
		return false
	})
	var v version
	lastKey := "" // the versions of a key are neighbours in the history
	for item, err := range items.Scan(ns, store.Range{Table: table, From: w.from}) {
		if err != nil || budget.Exhausted() {
			return stale, false, err
		}
		w.from = item.Key + "\x00"
		budget.Spend(pace.Cost(pace.Read, len(item.Body)))
		removals := 0
		if table == tableReceipts {
			var isStale bool
			if isStale, err = w.client.isStaleReceipt(ns, &item); isStale {
				stale, removals = append(stale, item.Key), 1
			}
		} else if err = v.read(ns, &item); err == nil && v.key != lastKey && w.client.sees(w.prefix, &v) && w.touches(&v) {
			record := v.clone()
			if lastKey = record.key; table == tableHistory {
				record, _, err = current(items, ns, lastKey)
			}
			if err == nil {
				removals, err = w.consider(items, lastKey, record, hasHistory())
			}
		}
		if err != nil {
			return nil, false, err
		}
		budget.Spend(removals * pace.Remove)
	}
	return stale, true, nil
}

// consider notes what a key loses, and returns the number of its versions.
func (w *walk) consider(items store.Items, key string, record *version, hasHistory bool) (int, error) {
	var versions []*version
	if hasHistory {
		if err := scanRange(items, w.spaces[0], prefixRange(tableHistory, digest(key)), collect(&versions)); err != nil {
			return 0, err
		}
	}
	if record != nil {
		versions = append(versions, record)
	}
	count := len(versions)
	if versions = slices.DeleteFunc(versions, func(v *version) bool { return !w.client.sees(w.prefix, v) }); len(versions) == 0 {
		return count, nil
	}
	if e := w.split(versions); len(e.erased) > 0 {
		e.record = record
		w.found = append(w.found, e)
	}
	return count, nil
}

package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
)

// A Selection says what to forget in a namespace. The zero value is nothing.
// All but Key reach the namespaces beneath as well.
type Selection struct {
	All  bool
	Key  string // with Kind, only if the record is of that kind
	Kind string
	Run  string // what that run wrote; what it replaced or deleted comes back
}

// A verdict splits a line into what stays and what goes.
type verdict struct{ kept, erased line }

func (s Selection) judge(l line) verdict {
	if s.All || (s.Key != "" && s.Kind == "") || l.last().kind == s.Kind {
		return verdict{erased: l}
	}
	var split verdict
	for _, v := range l {
		if v.kind == s.Kind || (s.Run != "" && v.run == s.Run) {
			split.erased = append(split.erased, v)
		} else {
			split.kept = append(split.kept, v)
		}
	}
	return split
}

// Preview returns what Forget would, and changes nothing.
func (c *Client) Preview(ctx context.Context, ns store.Namespace, selection Selection) ([]Record, error) {
	var verdicts []verdict
	err := c.Store.ReadItems(ctx, func(items store.Items) (err error) {
		verdicts, err = c.selected(items, ns, selection)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.losses(verdicts)
}

// Forget erases records and their history, and returns the last version that
// each key lost. That is marked Deleted if the key had no live record. An id,
// which may be empty, makes a repeated call change and return nothing.
func (c *Client) Forget(ctx context.Context, id string, ns store.Namespace, selection Selection) ([]Record, error) {
	var verdicts []verdict
	err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
		verdicts = nil
		_, made, err := c.receipt(items, ns, id)
		if made || err != nil {
			return err
		}
		if verdicts, err = c.selected(items, ns, selection); err != nil {
			return err
		}
		return cmp.Or(carryOut(items, verdicts), c.acknowledge(items, ns, id, nil))
	})
	if err != nil {
		return nil, err
	}
	return c.losses(verdicts)
}

func (c *Client) losses(verdicts []verdict) ([]Record, error) {
	lost := make([]*version, len(verdicts))
	for i, split := range verdicts {
		v := *split.erased.last()
		v.deleted = v.deleted || v.expired(c.Now)
		lost[i] = &v
	}
	slices.SortStableFunc(lost, newestFirst)
	return records(lost)
}

func (c *Client) selected(items store.Items, ns store.Namespace, s Selection) ([]verdict, error) {
	if s.Key != "" {
		l, err := lineOf(items, ns, s.Key)
		if err != nil || len(l) == 0 {
			return nil, err
		}
		return judgeAll([]line{l}, s.judge), nil
	}
	lines, err := c.lines(items, ns, false)
	return judgeAll(lines, s.judge), err
}

func judgeAll(lines []line, judge func(line) verdict) []verdict {
	var verdicts []verdict
	for _, l := range lines {
		if split := judge(l); len(split.erased) > 0 {
			verdicts = append(verdicts, split)
		}
	}
	return verdicts
}

// lines returns the versions of every key that a request for prefix reaches.
func (c *Client) lines(items store.Items, prefix store.Namespace, exact bool) ([]line, error) {
	var all []*version
	err := c.scan(items, prefix, exact, []store.Table{tableHistory, tableFacts, tableTurns}, collect(&all))
	var lines []line
	places := map[string]int{}
	for _, v := range all {
		name := nskey.Key(v.ns) + v.key
		if i, seen := places[name]; seen {
			lines[i] = append(lines[i], v)
		} else {
			places[name], lines = len(lines), append(lines, line{v})
		}
	}
	return lines, err
}

func carryOut(items store.ItemWriter, verdicts []verdict) error {
	for _, split := range verdicts {
		if err := split.carryOut(items); err != nil {
			return err
		}
	}
	return nil
}

func (split verdict) carryOut(items store.ItemWriter) error {
	for _, v := range split.erased {
		if err := items.Drop(v.ns, store.Only(tableHistory, v.historyKey())); err != nil {
			return err
		}
	}
	lost := split.erased.last()
	if len(split.kept) > 0 && split.kept.last().serial > lost.serial {
		return nil
	}
	// In a shared namespace the record may be a later one, which this client does not see.
	record, _, err := current(items, lost.ns, lost.key)
	if err != nil || (record != nil && record.serial != lost.serial) {
		return err
	}
	if err := items.Drop(lost.ns, store.Only(tableOf(lost.kind), lost.key)); err != nil {
		return err
	}
	if len(split.kept) == 0 || split.kept.last().deleted {
		return nil
	}
	heir := split.kept.last()
	return cmp.Or(items.Drop(heir.ns, store.Only(tableHistory, heir.historyKey())), putWithVector(items, heir, nil))
}

// pruneBatch is how many namespaces share a transaction, during which other writers wait.
const pruneBatch = 256

// Prune erases, with their history, the records in and beneath prefix that have
// expired or were last stated before a time, which may be zero. It returns how many.
func (c *Client) Prune(ctx context.Context, prefix store.Namespace, before time.Time) (int, error) {
	var spaces []store.Namespace
	err := c.Store.ReadItems(ctx, func(items store.Items) (err error) {
		spaces, err = namespaces(items, prefix)
		return err
	})
	if err != nil {
		return 0, err
	}
	total := 0
	for batch := range slices.Chunk(spaces, pruneBatch) {
		var pruned int
		err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
			pruned = 0
			for _, ns := range batch {
				n, err := c.prune(items, ns, before)
				if pruned += n; err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return total, err
		}
		total += pruned
	}
	return total, nil
}

func (c *Client) prune(items store.ItemWriter, ns store.Namespace, before time.Time) (pruned int, err error) {
	receipts, err := c.staleReceipts(items, ns)
	for _, key := range receipts {
		err = cmp.Or(err, items.Drop(ns, store.Only(tableReceipts, key)))
	}
	if err != nil {
		return 0, err
	}
	lines, err := c.lines(items, ns, true)
	if err != nil {
		return 0, err
	}
	verdicts := judgeAll(lines, func(l line) verdict {
		if v := l.last(); !v.expired(c.Now) && !v.updated.Before(before) {
			return verdict{}
		} else if !v.deleted {
			pruned++
		}
		return verdict{erased: l}
	})
	return pruned, carryOut(items, verdicts)
}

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

// An erasure splits a history into the versions that stay and those that go.
type erasure struct{ kept, erased history }

func (s Selection) split(h history) erasure {
	if s.All || (s.Key != "" && s.Kind == "") || h.last().kind == s.Kind {
		return erasure{erased: h}
	}
	var parts erasure
	for _, v := range h {
		if v.kind == s.Kind || (s.Run != "" && v.run == s.Run) {
			parts.erased = append(parts.erased, v)
		} else {
			parts.kept = append(parts.kept, v)
		}
	}
	return parts
}

// Preview returns what Forget would, and changes nothing.
func (c *Client) Preview(ctx context.Context, ns store.Namespace, selection Selection) ([]Record, error) {
	erasures, err := read(ctx, c.Store, func(items store.Items) ([]erasure, error) { return c.selected(items, ns, selection) })
	if err != nil {
		return nil, err
	}
	return c.erasedRecords(erasures)
}

// Forget erases records and their history, and returns the last version that
// each key lost. That is marked Deleted if the key had no live record. An id,
// which may be empty, makes a repeated call change and return nothing.
func (c *Client) Forget(ctx context.Context, id string, ns store.Namespace, selection Selection) ([]Record, error) {
	var erasures []erasure
	err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
		erasures = nil
		_, made, err := c.receipt(items, ns, id)
		if made || err != nil {
			return err
		}
		if erasures, err = c.selected(items, ns, selection); err != nil {
			return err
		}
		return cmp.Or(erase(items, erasures), c.recordWrite(items, ns, id, nil))
	})
	if err != nil {
		return nil, err
	}
	return c.erasedRecords(erasures)
}

func (c *Client) erasedRecords(erasures []erasure) ([]Record, error) {
	lost := make([]*version, len(erasures))
	for i, e := range erasures {
		v := *e.erased.last()
		v.deleted = v.deleted || v.expired(c.Now)
		lost[i] = &v
	}
	slices.SortStableFunc(lost, newestFirst)
	return records(lost)
}

func (c *Client) selected(items store.Items, ns store.Namespace, s Selection) ([]erasure, error) {
	if s.Key != "" {
		h, err := versionsOf(items, ns, s.Key)
		if err != nil || len(h) == 0 {
			return nil, err
		}
		return splitAll([]history{h}, s.split), nil
	}
	spaces, err := namespaces(items, ns)
	if err != nil {
		return nil, err
	}
	histories, err := c.histories(items, ns, spaces...)
	return splitAll(histories, s.split), err
}

func splitAll(histories []history, split func(history) erasure) []erasure {
	var erasures []erasure
	for _, h := range histories {
		if e := split(h); len(e.erased) > 0 {
			erasures = append(erasures, e)
		}
	}
	return erasures
}

// histories returns the versions of every key in spaces that a request for prefix reaches.
func (c *Client) histories(items store.Items, prefix store.Namespace, spaces ...store.Namespace) ([]history, error) {
	var all []*version
	err := c.scan(items, prefix, spaces, []store.Table{tableHistory, tableFacts, tableTurns}, collect(&all))
	var histories []history
	places := map[string]int{}
	for _, v := range all {
		name := nskey.Key(v.ns) + v.key
		if i, seen := places[name]; seen {
			histories[i] = append(histories[i], v)
		} else {
			places[name], histories = len(histories), append(histories, history{v})
		}
	}
	return histories, err
}

func erase(items store.ItemWriter, erasures []erasure) error {
	for _, e := range erasures {
		if err := e.erase(items); err != nil {
			return err
		}
	}
	return nil
}

func (e erasure) erase(items store.ItemWriter) error {
	for _, v := range e.erased {
		if err := items.Drop(v.ns, store.Only(tableHistory, v.historyKey())); err != nil {
			return err
		}
	}
	lost := e.erased.last()
	if len(e.kept) > 0 && e.kept.last().serial > lost.serial {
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
	if len(e.kept) == 0 || e.kept.last().deleted {
		return nil
	}
	restored := e.kept.last()
	return cmp.Or(items.Drop(restored.ns, store.Only(tableHistory, restored.historyKey())), putWithVector(items, restored, nil))
}

// pruneBatch is how many namespaces share a transaction, during which other writers wait.
const pruneBatch = 256

// Prune erases, with their history, the records in and beneath prefix that have
// expired or were last stated before a time, which may be zero. It returns how many.
func (c *Client) Prune(ctx context.Context, prefix store.Namespace, before time.Time) (int, error) {
	spaces, err := read(ctx, c.Store, func(items store.Items) ([]store.Namespace, error) { return namespaces(items, prefix) })
	if err != nil {
		return 0, err
	}
	total := 0
	for batch := range slices.Chunk(spaces, pruneBatch) {
		var pruned int
		err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
			pruned = 0
			for _, ns := range batch {
				n, err := c.prune(items, prefix, ns, before)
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

func (c *Client) prune(items store.ItemWriter, prefix, ns store.Namespace, before time.Time) (pruned int, err error) {
	receipts, err := c.staleReceipts(items, ns)
	for _, key := range receipts {
		err = cmp.Or(err, items.Drop(ns, store.Only(tableReceipts, key)))
	}
	if err != nil {
		return 0, err
	}
	histories, err := c.histories(items, prefix, ns)
	if err != nil {
		return 0, err
	}
	erasures := splitAll(histories, func(h history) erasure {
		if v := h.last(); !v.expired(c.Now) && !v.updated.Before(before) {
			return erasure{}
		} else if !v.deleted {
			pruned++
		}
		return erasure{erased: h}
	})
	return pruned, erase(items, erasures)
}

package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/pace"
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
type erasure struct {
	kept, erased history
	record       *version // of the key, if it has one, whether or not the client sees it
}

// touches reports whether a version shows that its key may have something to forget.
func (s Selection) touches(v *version) bool {
	return s.All || v.kind == s.Kind || (s.Run != "" && v.run == s.Run)
}

func (s Selection) split(h history) erasure {
	if s.All || (s.Key != "" && s.Kind == "") || h.last().kind == s.Kind {
		return erasure{erased: h}
	}
	var parts erasure
	for _, v := range h {
		if s.touches(v) {
			parts.erased = append(parts.erased, v)
		} else {
			parts.kept = append(parts.kept, v)
		}
	}
	return parts
}

// Preview returns what Forget would, and changes nothing.
func (c *Client) Preview(ctx context.Context, ns store.Namespace, selection Selection) ([]Record, error) {
	w, err := c.walkOf(ctx, ns, selection)
	if err != nil {
		return nil, err
	}
	var all []erasure
	err = pace.Repeat(ctx, func() (bool, error) {
		step, err := read(ctx, c.Store, w.step)
		w, all = step, append(all, step.found...)
		return w.done(), err
	})
	if err != nil {
		return nil, err
	}
	return c.erasedRecords(all)
}

// Forget erases records and their history, and returns the last version that
// each key lost. That is marked Deleted if the key had no live record. An id,
// which may be empty, makes a repeated call change and return nothing.
//
// Many keys take several transactions. If it is interrupted, it returns those
// that have gone, and the same call finishes the job.
func (c *Client) Forget(ctx context.Context, id string, ns store.Namespace, selection Selection) ([]Record, error) {
	w, err := c.walkOf(ctx, ns, selection)
	if err != nil || w.done() && id == "" {
		return nil, err
	}
	var all []erasure
	err = pace.Repeat(ctx, func() (bool, error) {
		var step walk
		err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
			step = walk{}
			_, made, err := c.receipt(items, ns, id)
			if made || err != nil {
				return err
			}
			if step, err = w.erase(items); err != nil || !step.done() {
				return err
			}
			return c.recordWrite(items, ns, id, nil)
		})
		if err == nil {
			w, all = step, append(all, step.found...)
		}
		return w.done(), err
	})
	lost, damage := c.erasedRecords(all)
	return lost, cmp.Or(err, damage)
}

func (c *Client) walkOf(ctx context.Context, ns store.Namespace, s Selection) (w walk, err error) {
	w = walk{client: c, prefix: ns, only: s.Key, touches: s.touches, split: s.split, spaces: []store.Namespace{ns}}
	if s.Key == "" {
		w.spaces, err = pace.Namespaces(ctx, c.Store, ns)
	}
	return w, err
}

func (c *Client) erasedRecords(erasures []erasure) ([]Record, error) {
	var lost []*version
	seen := map[string]bool{} // a walk that erases nothing meets a key again in the history
	for _, e := range erasures {
		v := *e.erased.last()
		v.deleted = v.deleted || v.expired(c.Now)
		if name := nskey.Key(v.ns) + v.key; !seen[name] {
			lost, seen[name] = append(lost, &v), true
		}
	}
	slices.SortStableFunc(lost, newestFirst)
	return records(lost)
}

func (e erasure) erase(items store.ItemWriter) error {
	for _, v := range e.erased {
		if v == e.record {
			continue
		}
		if err := items.Drop(v.ns, store.Only(tableHistory, v.historyKey())); err != nil {
			return err
		}
	}
	lost := e.erased.last()
	if len(e.kept) > 0 && e.kept.last().serial > lost.serial {
		return nil
	}
	// In a shared namespace the record may be a later one, which this client does not see.
	if e.record != nil && e.record != lost {
		return nil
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

// Prune erases, with their history, the records in and beneath prefix that have
// expired or were last stated before a time, which may be zero. It returns how
// many, also if it is interrupted.
func (c *Client) Prune(ctx context.Context, prefix store.Namespace, before time.Time) (pruned int, err error) {
	isStale := func(v *version) bool { return v.expired(c.Now) || v.updated.Before(before) }
	w := walk{client: c, prefix: prefix, receipts: true, touches: isStale, split: func(h history) erasure {
		if isStale(h.last()) {
			return erasure{erased: h}
		}
		return erasure{}
	}}
	if w.spaces, err = pace.Namespaces(ctx, c.Store, prefix); err != nil || w.done() {
		return 0, err
	}
	err = pace.Repeat(ctx, func() (bool, error) {
		var step walk
		err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) (err error) {
			step, err = w.erase(items)
			return err
		})
		if err != nil {
			return false, err
		}
		for _, e := range step.found {
			if !e.erased.last().deleted {
				pruned++
			}
		}
		w = step
		return w.done(), nil
	})
	return pruned, err
}

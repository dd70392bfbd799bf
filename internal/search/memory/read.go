package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
)

// A Filter selects among the records of a namespace and of those beneath it.
type Filter struct {
	Kinds   []string // none means all
	NoTurns bool     // leaves turns out, unless Kinds names them
	Exact   bool     // leaves out the namespaces beneath
	Limit   int      // 0 is none
}

func (f *Filter) tables() []store.Table {
	switch turns := slices.Contains(f.Kinds, KindTurn); {
	case turns && len(f.Kinds) == 1:
		return []store.Table{tableTurns}
	case turns, len(f.Kinds) == 0 && !f.NoTurns:
		return []store.Table{tableFacts, tableTurns}
	default:
		return []store.Table{tableFacts}
	}
}

func limited[T any](list []T, limit int) []T {
	if limit > 0 && limit < len(list) {
		return list[:limit]
	}
	return list
}

// read returns the result of one read transaction. A store may try it again
// after a lost connection, so a try must build its result from nothing.
func read[T any](ctx context.Context, s store.Memories, try func(store.Items) (T, error)) (result T, err error) {
	err = s.ReadItems(ctx, func(items store.Items) (err error) {
		result, err = try(items)
		return err
	})
	return result, err
}

// List returns records, the newest first.
func (c *Client) List(ctx context.Context, prefix store.Namespace, filter Filter) ([]Record, error) {
	found, err := read(ctx, c.Store, func(items store.Items) (found []*version, err error) {
		err = c.each(items, prefix, filter, collect(&found))
		return found, err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, newestFirst)
	return records(limited(found, filter.Limit))
}

func newestFirst(a, b *version) int { return cmp.Or(b.updated.Compare(a.updated), b.serial-a.serial) }

// each visits the live records that pass the filter, whatever its limit.
func (c *Client) each(items store.Items, prefix store.Namespace, filter Filter, visit visitor) (err error) {
	spaces := []store.Namespace{prefix}
	if !filter.Exact {
		if spaces, err = namespaces(items, prefix); err != nil {
			return err
		}
	}
	return c.scan(items, prefix, spaces, filter.tables(), func(v *version) {
		if c.canRead(v) && (len(filter.Kinds) == 0 || slices.Contains(filter.Kinds, v.kind)) {
			visit(v)
		}
	})
}

func (c *Client) canRead(v *version) bool {
	return !v.expired(c.Now) && (!c.EndUser || v.kind != KindTurn || v.role() == value.RoleUser)
}

// A visitor must clone a version that it keeps.
type visitor func(*version)

func collect(list *[]*version) visitor {
	return func(v *version) { *list = append(*list, v.clone()) }
}

// scan visits the versions in some namespaces and tables that a request for prefix reaches.
func (c *Client) scan(items store.Items, prefix store.Namespace, spaces []store.Namespace, tables []store.Table, visit visitor) error {
	visible := func(v *version) {
		if c.sees(prefix, v) {
			visit(v)
		}
	}
	for _, ns := range spaces {
		for _, table := range tables {
			if err := scanRange(items, ns, store.Range{Table: table}, visible); err != nil {
				return err
			}
		}
	}
	return nil
}

func namespaces(items store.Items, prefix store.Namespace) ([]store.Namespace, error) {
	var spaces []store.Namespace
	for ns, err := range items.Namespaces(prefix, nil) {
		if err != nil {
			return nil, err
		}
		spaces = append(spaces, ns)
	}
	return spaces, nil
}

func scanRange(items store.Items, ns store.Namespace, r store.Range, visit visitor) error {
	var v version
	for item, err := range items.Scan(ns, r) {
		if err == nil {
			err = v.read(ns, &item)
		}
		if err != nil {
			return err
		}
		visit(&v)
	}
	return nil
}

// Namespaces returns, in order, prefix and those beneath it if they hold a record.
func (c *Client) Namespaces(ctx context.Context, prefix store.Namespace) ([]store.Namespace, error) {
	return read(ctx, c.Store, func(items store.Items) ([]store.Namespace, error) {
		held := []store.Namespace{}
		spaces, err := namespaces(items, prefix)
		for _, ns := range spaces {
			if holds, err := c.holdsRecord(items, prefix, ns); err != nil {
				return nil, err
			} else if holds {
				held = append(held, ns)
			}
		}
		return held, err
	})
}

func (c *Client) holdsRecord(items store.Items, prefix, ns store.Namespace) (bool, error) {
	for _, table := range [...]store.Table{tableFacts, tableTurns} {
		for item, err := range items.Scan(ns, store.Range{Table: table}) {
			if err != nil {
				return false, err
			}
			var v version
			if err := v.read(ns, &item); err != nil || (!v.expired(c.Now) && c.sees(prefix, &v)) {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// Get returns the record of a key, or store.ErrNotFound.
func (c *Client) Get(ctx context.Context, ns store.Namespace, key string) (Record, error) {
	v, err := read(ctx, c.Store, func(items store.Items) (*version, error) {
		v, _, err := current(items, ns, key)
		return v, err
	})
	if err != nil {
		return Record{}, err
	}
	if v == nil || !c.canRead(v) {
		return Record{}, notFound(ns, key)
	}
	return v.record()
}

// History returns the versions of a key, the newest first, or store.ErrNotFound.
func (c *Client) History(ctx context.Context, ns store.Namespace, key string) ([]Record, error) {
	versions, err := read(ctx, c.Store, func(items store.Items) (history, error) { return versionsOf(items, ns, key) })
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 || !c.canRead(versions.last()) {
		return nil, notFound(ns, key)
	}
	slices.Reverse(versions)
	return records(versions)
}

func notFound(ns store.Namespace, key string) error {
	return fmt.Errorf("the record %q was %w in the namespace %s", key, store.ErrNotFound, FormatNamespace(ns))
}

// current returns the record of a key, expired or not, and its vector. It is nil if there is none.
func current(items store.Items, ns store.Namespace, key string) (*version, []float32, error) {
	for _, table := range [...]store.Table{tableFacts, tableTurns} {
		item, err := items.Get(ns, table, key)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		var v version
		err = v.read(ns, &item)
		return v.clone(), item.Vector, err
	}
	return nil, nil, nil
}

// A history is the versions of one key, the oldest first.
type history []*version

func (h history) last() *version { return h[len(h)-1] }

func versionsOf(items store.Items, ns store.Namespace, key string) (history, error) {
	var versions []*version
	if err := scanRange(items, ns, prefixRange(tableHistory, digest(key)), collect(&versions)); err != nil {
		return nil, err
	}
	v, _, err := current(items, ns, key)
	if v != nil {
		versions = append(versions, v)
	}
	return versions, err
}

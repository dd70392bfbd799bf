package memory

import (
	"cmp"
	"maps"
	"slices"
)

// isOutdated reports whether v was said before what its key holds now, or before
// that was deleted. Only a change that names its own time can be.
func (s *namespaceWriter) isOutdated(c *Change, latest, v *version) (bool, error) {
	if c.At.IsZero() || c.Key == "" {
		return false, nil
	}
	if latest == nil {
		versions, err := versionsOf(s.items, s.ns, c.Key)
		if err != nil || len(versions) == 0 {
			return false, err
		}
		latest = versions.last()
	}
	// A run's own writes are always in order, and a stored date in the future must not block all later ones.
	if s.Run != "" && (latest.run == s.Run || latest.updated.After(s.Now)) {
		return false, nil
	}
	return v.updated.Before(latest.updated), nil
}

// backfill puts the outdated statements into their keys' histories, each in its
// place by time. Serials give a history its order, so all get new ones.
func (s *namespaceWriter) backfill() error {
	for _, key := range slices.Sorted(maps.Keys(s.outdated)) {
		versions, err := versionsOf(s.items, s.ns, key)
		if err != nil {
			return err
		}
		if len(versions) > 0 {
			err = s.rewrite(interleave(versions, s.outdated[key]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// interleave adds to a history the older versions that repeat neither of their neighbours.
func interleave(versions, older history) (merged history) {
	slices.SortStableFunc(older, func(a, b *version) int { return a.updated.Compare(b.updated) })
	for _, v := range versions {
		for ; len(older) > 0 && !older[0].updated.After(v.updated); older = older[1:] {
			if said := older[0].identity(); said != v.identity() && (len(merged) == 0 || said != merged.last().identity()) {
				merged = append(merged, older[0])
			}
		}
		merged = append(merged, v)
	}
	return merged
}

func (s *namespaceWriter) rewrite(versions history) error {
	last := versions.last()
	_, vector, err := current(s.items, s.ns, last.key)
	if err = cmp.Or(err, s.items.Drop(s.ns, prefixRange(tableHistory, digest(last.key)))); err != nil {
		return err
	}
	created := slices.MinFunc(versions, func(a, b *version) int { return a.created.Compare(b.created) }).created
	for _, v := range versions {
		if v.serial, err = s.next(serialCounter); err != nil {
			return err
		}
		if v.created = created; v == last && !v.deleted {
			err = putWithVector(s.items, v, vector)
		} else {
			err = s.items.Put(s.ns, v.historyItem())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

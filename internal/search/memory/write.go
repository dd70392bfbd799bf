package memory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/value"
	"github.com/graphrun/graphrun/internal/search/terms"
	"github.com/graphrun/graphrun/internal/storage/codec"
	"github.com/graphrun/graphrun/internal/storage/nskey"
)

// Apply makes all the changes or none, and returns the records that they stored
// or touched. An id, which may be empty, makes a repeated call change nothing.
func (c *Client) Apply(ctx context.Context, id string, changes ...Change) ([]Record, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	for i := range changes {
		if err := changes[i].Check(); err != nil {
			return nil, err
		}
	}
	var stored []*version
	err := c.Store.UpdateItems(ctx, func(items store.ItemWriter) error {
		keys, made, err := c.receipt(items, changes[0].Namespace, id)
		switch {
		case err != nil:
		case made:
			stored, err = recordsOfKeys(items, changes, keys)
		default:
			stored, err = c.apply(items, id, changes)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return records(slices.DeleteFunc(stored, func(v *version) bool { return v == nil }))
}

// recordsOfKeys returns the records that a receipt names, one key for each change.
func recordsOfKeys(items store.Items, changes []Change, keys []string) (stored []*version, err error) {
	stored = make([]*version, min(len(keys), len(changes)))
	for i := range stored {
		if stored[i], _, err = current(items, changes[i].Namespace, keys[i]); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

func (c *Client) apply(items store.ItemWriter, id string, changes []Change) (stored []*version, err error) {
	var analyzer terms.Analyzer
	spaces := map[string]*namespaceWriter{}
	stored, keys := make([]*version, len(changes)), make([]string, len(changes))
	for i := range changes {
		name := nskey.Key(changes[i].Namespace)
		if spaces[name] == nil {
			spaces[name] = &namespaceWriter{
				Client: c, items: items, ns: changes[i].Namespace, analyzer: &analyzer,
				counters: map[string]int{}, known: map[store.Table]map[string]string{}, outdated: map[string]history{},
			}
		}
		if stored[i], err = spaces[name].change(&changes[i]); err != nil {
			return nil, err
		}
		if stored[i] != nil {
			keys[i] = stored[i].key
		}
	}
	for _, s := range spaces {
		if err := cmp.Or(s.backfill(), s.saveCounters()); err != nil {
			return nil, err
		}
	}
	return stored, c.recordWrite(items, changes[0].Namespace, id, keys)
}

// A namespaceWriter is one namespace inside a transaction.
type namespaceWriter struct {
	*Client
	items    store.ItemWriter
	ns       store.Namespace
	analyzer *terms.Analyzer
	counters map[string]int                    // those that changed
	known    map[store.Table]map[string]string // keys by identity, read on first use
	outdated map[string]history                // by key: older statements, which go into its history
}

func (s *namespaceWriter) change(c *Change) (*version, error) {
	if c.Op == Learnt {
		return nil, s.putReceipt(s.items, s.ns, s.learntID(c.Message), nil)
	}
	old, err := s.live(c.Key)
	if err != nil {
		return nil, err
	}
	v, err := s.newVersion(c, old)
	if err != nil {
		return nil, err
	}
	outdated, err := s.isOutdated(c, old, v)
	switch {
	case err != nil:
		return nil, err
	case outdated && c.Op != Retract:
		s.outdated[v.key] = append(s.outdated[v.key], v)
		return nil, nil
	case outdated:
		return nil, nil
	case c.Op == Retract && (old == nil || old.text != c.Text):
		return nil, nil
	case c.Op == Retract:
		return nil, s.retract(old, v)
	case c.Message != "":
		return s.addOnce(v, "message "+c.Message)
	case old != nil && old.text == v.text && old.kind == v.kind && old.value == v.value:
		return s.touch(v, old.key)
	case c.Op == Put && c.Key != "":
		return v, cmp.Or(s.reserve(v.key), s.replace(old, v))
	default:
		return s.merge(old, v)
	}
}

// live returns the record of a key, or nil. An expired one is erased on the way.
func (s *namespaceWriter) live(key string) (*version, error) {
	if key == "" {
		return nil, nil
	}
	v, _, err := current(s.items, s.ns, key)
	if err != nil || v == nil || !v.expired(s.Now) {
		return v, err
	}
	return nil, errors.Join(
		s.items.Drop(s.ns, store.Only(tableOf(v.kind), key)),
		s.items.Drop(s.ns, prefixRange(tableHistory, digest(key))),
	)
}

// newVersion returns the version that c asks for.
func (s *namespaceWriter) newVersion(c *Change, old *version) (*version, error) {
	canonical, err := value.Type{}.Coerce(c.Value)
	at := storedTime(cmp.Or(c.At, s.Now))
	v := &version{
		ns: s.ns, key: c.Key, owner: cmp.Or(userOf(s.ns), c.Owner, s.User), kind: c.Kind, text: c.Text, value: string(codec.Encode(nil, canonical)),
		thread: cmp.Or(c.Thread, s.Thread), run: s.Run, created: storedTime(cmp.Or(c.Created, at)), updated: at, expires: storedTime(c.Expires),
	}
	if old != nil {
		v.kind, v.owner = cmp.Or(v.kind, old.kind), cmp.Or(v.owner, old.owner)
	}
	v.kind = cmp.Or(v.kind, DefaultKind)
	return v, err
}

// storedTime returns t as it will be read back.
func storedTime(t time.Time) time.Time { return time.UnixMicro(t.UnixMicro()).UTC() }

// merge stores v in place of old, which may be nil, unless a record says the same already.
func (s *namespaceWriter) merge(old, v *version) (*version, error) {
	known, err := s.identities(tableOf(v.kind))
	if err != nil {
		return nil, err
	}
	duplicate, found := known[v.identity()]
	switch {
	case !found && old == nil:
		return v, s.add(v)
	case !found || (old != nil && duplicate == old.key):
		return v, s.replace(old, v)
	case old != nil:
		if err := s.retract(old, v); err != nil {
			return nil, err
		}
	}
	return s.touch(v, duplicate)
}

func (s *namespaceWriter) identities(table store.Table) (map[string]string, error) {
	if known := s.known[table]; known != nil {
		return known, nil
	}
	known := map[string]string{}
	s.known[table] = known
	return known, scanRange(s.items, s.ns, store.Range{Table: table}, func(v *version) {
		if !v.expired(s.Now) {
			known[v.identity()] = v.key
		}
	})
}

func (s *namespaceWriter) addOnce(v *version, id string) (*version, error) {
	if _, made, err := s.receipt(s.items, s.ns, id); made || err != nil {
		return nil, err
	}
	return v, cmp.Or(s.add(v), s.putReceipt(s.items, s.ns, id, nil))
}

func (s *namespaceWriter) add(v *version) (err error) {
	if v.key, err = s.newKey(v.kind); err != nil {
		return err
	}
	return s.replace(nil, v)
}

// touch gives the record under key the time and expiry of repeat, which says the same.
func (s *namespaceWriter) touch(repeat *version, key string) (*version, error) {
	v, vector, err := current(s.items, s.ns, key)
	if err != nil {
		return nil, err
	}
	if !repeat.updated.Before(v.updated) {
		v.updated, v.expires = repeat.updated, repeat.expires
	}
	return v, putWithVector(s.items, v, vector)
}

// replace makes v the record of its key, and moves old, if any, to the history.
func (s *namespaceWriter) replace(old, v *version) (err error) {
	if old != nil {
		if v.created = old.created; v.updated.Before(v.created) {
			v.created = v.updated
		}
		if err := s.moveToHistory(old); err != nil {
			return err
		}
	}
	if v.serial, err = s.next(serialCounter); err != nil {
		return err
	}
	if known := s.known[tableOf(v.kind)]; known != nil {
		known[v.identity()] = v.key
	}
	v.analyse(s.analyzer)
	return s.items.Put(s.ns, v.item())
}

// retract ends old's history with a deletion that has the source and time of cause.
func (s *namespaceWriter) retract(old, cause *version) (err error) {
	end := *old
	end.deleted, end.text, end.value = true, "", string(codec.Encode(nil, nil))
	end.thread, end.run, end.updated = cause.thread, cause.run, cause.updated
	if end.serial, err = s.next(serialCounter); err != nil {
		return err
	}
	return cmp.Or(s.moveToHistory(old), s.items.Put(s.ns, end.historyItem()))
}

func (s *namespaceWriter) moveToHistory(old *version) error {
	table := tableOf(old.kind)
	if known := s.known[table]; known != nil && known[old.identity()] == old.key {
		delete(known, old.identity())
	}
	return cmp.Or(s.items.Drop(s.ns, store.Only(table, old.key)), s.items.Put(s.ns, old.historyItem()))
}

// putWithVector stores v again, with a vector by v.model or none.
func putWithVector(items store.ItemWriter, v *version, vector []float32) error {
	if v.terms == "" {
		v.analyse(new(terms.Analyzer))
	}
	item := v.item()
	item.Model, item.Vector = v.model, vector
	return items.Put(v.ns, item)
}

package bolt

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/labels"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/pace"
)

// The index is lists of threads: one for each user, flow, status and label, and one
// under the empty user for all. A key is the list's name and a position, which is
// the time of the last update and the id. Only format 1 gave the keys bodies.

const timeSize = 8

func isIndexed(root *tree) (bool, error) {
	mark, err := root.child([]byte(indexedBucket))
	return mark != nil, err
}

func userList(user string) string { return nskey.Key([]string{user}) }

func userLists(user string) []string { return slices.Compact([]string{userList(""), userList(user)}) }

// otherLists returns the lists that format 1 lacks.
func otherLists(flow, status string, labels []string) (lists []string) {
	add := func(kind, name string) {
		if name != "" {
			lists = append(lists, nskey.Key([]string{kind, name}))
		}
	}
	for _, label := range labels {
		add("l", label)
	}
	add("s", status)
	add("f", flow)
	return lists
}

func listsOf(t *store.Thread, labels []string) []string {
	return append(userLists(t.User), otherLists(t.Flow, t.Status, labels)...)
}

func indexKeys(lists []string, t *store.Thread) [][]byte {
	keys := make([][]byte, len(lists))
	for i, list := range lists {
		key := append(make([]byte, 0, len(list)+timeSize+len(t.ID)), list...)
		keys[i] = append(binary.BigEndian.AppendUint64(key, uint64(t.UpdatedAt.UnixMicro())^1<<63), t.ID...)
	}
	return keys
}

func indexedID(key []byte) string {
	_, position, _ := bytes.Cut(key, []byte(nskey.Key(nil)))
	return idAt(position)
}

func idAt(position []byte) string { return string(position[min(timeSize, len(position)):]) }

// reindex moves a thread's entries from where its old header had them.
func reindex(recent *tree, old, t *store.Thread) error {
	sameLabels := labels.Same(old.Body, t.Body)
	if old.Revision > 0 && old.UpdatedAt.Equal(t.UpdatedAt) && old.User == t.User && old.Flow == t.Flow && old.Status == t.Status && sameLabels {
		return nil
	}
	labelled := labels.Of(t.Body)
	keys := indexKeys(listsOf(t, labelled), t)
	if !sameLabels {
		labelled = labels.Of(old.Body)
	}
	if old.Revision > 0 {
		if err := recent.removeKeys(indexKeys(listsOf(old, labelled), old)); err != nil {
			return err
		}
	}
	return recent.putKeys(keys)
}

func (t *tree) putKeys(keys [][]byte) error {
	for _, key := range keys {
		if err := t.put(key, nil); err != nil {
			return err
		}
	}
	return nil
}

func unindex(recent *tree, t *store.Thread) error {
	return recent.removeKeys(indexKeys(listsOf(t, labels.Of(t.Body)), t))
}

func unindexByID(recent *tree, id string) error {
	var keys [][]byte
	for r, err := range recent.entries(span{}) {
		if err == nil && indexedID(r.key) == id {
			keys = append(keys, r.key)
		}
	}
	return recent.removeKeys(keys)
}

// completeIndex adds the threads of format 1 to the lists that they lack. One that
// is updated meanwhile adds itself. Until all are there, searches use only the lists of users.
func (db *DB) completeIndex(ctx context.Context) error {
	rest := withPrefix(userList(""))
	return pace.Repeat(ctx, func() (done bool, err error) {
		var next []byte
		err = db.updateExisting(ctx, func(root *tree) error {
			next = nil
			if indexed, err := isIndexed(root); indexed || err != nil {
				return err
			}
			err := inThreads(func(threads, recent *tree) (err error) {
				next, err = indexSome(threads, recent, rest)
				return err
			})(root)
			if next != nil || err != nil {
				return err
			}
			_, err = root.create([]byte(indexedBucket))
			return err
		})
		rest.from = next
		return next == nil, err
	})
}

// indexSome returns the key to go on from, or nil at the end.
func indexSome(threads, recent *tree, within span) (next []byte, err error) {
	var keys [][]byte
	budget := recent.tx.sharedBudget()
	for entry, err := range recent.entries(within) {
		if err != nil {
			return nil, err
		}
		if budget.Exhausted() {
			next = slices.Clone(entry.key)
			break
		}
		t, err := loadThread(threads, indexedID(entry.key))
		budget.Spend(pace.Cost(pace.Read, len(t.Body)))
		if err == nil { // no search could match a damaged header
			lists := otherLists(t.Flow, t.Status, labels.Of(t.Body))
			keys = append(keys, indexKeys(lists, &t.Thread)...)
			budget.Spend(len(lists) * pace.Remove)
		}
	}
	slices.SortFunc(keys, bytes.Compare)
	return next, recent.putKeys(keys)
}

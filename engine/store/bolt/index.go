package bolt

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
	"github.com/graphrun/graphrun/internal/storage/rules"
	"github.com/graphrun/graphrun/internal/storage/wire"
)

// The index lists each thread under its user, and under the empty name for
// everybody. A key is the name, the time of the last update and the id; its
// body is the flow and the status.

const timeSize = 8

func indexPrefix(user string) string { return nskey.Key([]string{user}) }

func indexKeys(t *store.Thread) (keys [][]byte) {
	for _, user := range slices.Compact([]string{"", t.User}) {
		key := binary.BigEndian.AppendUint64([]byte(indexPrefix(user)), uint64(t.UpdatedAt.UnixMicro())^1<<63)
		keys = append(keys, append(key, t.ID...))
	}
	return keys
}

func indexedID(key []byte) string {
	_, rest, _ := bytes.Cut(key, []byte(nskey.Key(nil)))
	return string(rest[min(timeSize, len(rest)):])
}

// reindex moves a thread's entries from where its old header had them.
func reindex(recent *tree, old, t *store.Thread) error {
	if old.Revision > 0 && old.UpdatedAt.Equal(t.UpdatedAt) && old.User == t.User && old.Flow == t.Flow && old.Status == t.Status {
		return nil
	}
	if err := unindex(recent, old); err != nil {
		return err
	}
	var body wire.Writer
	body.Text(t.Flow)
	body.Text(t.Status)
	for _, key := range indexKeys(t) {
		if err := recent.put(key, body); err != nil {
			return err
		}
	}
	return nil
}

func unindex(recent *tree, t *store.Thread) error {
	if t.Revision == 0 {
		return nil
	}
	return recent.removeKeys(indexKeys(t))
}

func searchIndex(recent *tree, filter store.Filter, limit int) ([]string, error) {
	var ids []string
	within := withPrefix(indexPrefix(filter.User))
	within.reverse = true
	for found, err := range recent.rows(within) {
		if err != nil {
			return nil, err
		}
		r := wire.NewReader(string(found.data))
		if rules.Matches(filter, r.Text(), filter.User, r.Text()) {
			if ids = append(ids, indexedID(found.key)); len(ids) == limit {
				break
			}
		}
	}
	return ids, nil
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

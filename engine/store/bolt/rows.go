package bolt

import (
	"bytes"
	"iter"
	"slices"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
)

func (t *tree) keys(s span) (keys [][]byte, err error) {
	for r, err := range t.entries(span{from: s.from, to: s.to}) {
		if err != nil {
			return nil, err
		}
		keys = append(keys, r.key)
	}
	return keys, nil
}

// removeSpan deletes everything in s.
func (t *tree) removeSpan(s span) error {
	keys, err := t.keys(s)
	if err != nil {
		return err
	}
	return t.removeKeys(keys)
}

func (t *tree) removeKeys(keys [][]byte) error {
	for _, key := range slices.Backward(keys) { // from the end, so that less has to move up
		if err := t.remove(key); err != nil {
			return err
		}
	}
	return nil
}

// removeRows deletes r from a table.
func (t *tree) removeRows(r store.Range) error {
	if r.To != r.From+"\x00" {
		return t.removeSpan(rowSpan(r))
	}
	// One key needs no cursor, which would cross every leaf that the transaction has emptied.
	key := rowKey(r.From)
	if err := t.checkNeighbourKeys(key); err != nil || t.bucket.Get(key) == nil && t.bucket.Bucket(key) == nil {
		return err
	}
	return t.remove(key)
}

// removeIfEmpty keeps the rule that a table without rows does not exist, and reports whether the table
// under name is gone. It crosses the emptied leaves, so it is called once after many deletions.
func (t *tree) removeIfEmpty(name []byte) (gone bool, err error) {
	table, err := t.child(name)
	if table == nil {
		return true, err
	}
	for _, err := range table.entries(span{}) {
		return false, err
	}
	return true, t.remove(name)
}

// putRows stores rows, which are sorted, in the table under name. In any other
// order each row would shift all later ones, as bbolt splits a leaf only when it commits.
func (t *tree) putRows(name []byte, rows []store.Record) error {
	table, err := t.create(name)
	if err != nil {
		return err
	}
	key := rowKey(rows[0].Key)
	if err := table.checkPath(key); err != nil {
		return err
	}
	if i, _ := table.path.Leaf.Search(key); i == table.path.Leaf.Len() && table.path.High == nil {
		table.bucket.FillPercent = 1 // appended leaves need no room to spare
	}
	size := 0
	for _, r := range rows {
		if len(r.Body) < largeBody {
			size += len(r.Body) + trailerSize
		}
	}
	table.arena = make([]byte, 0, size)
	for _, r := range rows {
		key = append(key[:1], r.Key...) // bbolt copies it
		if err := table.put(key, r.Body); err != nil {
			return err
		}
	}
	return nil
}

// A span is the keys from one up to another. A nil bound leaves that end open.
type span struct {
	from, to []byte
	reverse  bool
}

// rowKey puts a byte before a caller's key, because bbolt does not allow an empty key.
func rowKey(key string) []byte { return append([]byte{'.'}, key...) }

func rowSpan(r store.Range) span {
	s := span{from: rowKey(r.From), reverse: r.Reverse}
	if r.To != "" {
		s.to = rowKey(r.To)
	}
	return s
}

// withPrefix returns the keys that begin with a prefix from nskey.
func withPrefix(prefix string) span {
	if prefix == "" {
		return span{}
	}
	return span{from: []byte(prefix), to: []byte(nskey.End(prefix))}
}

func (s span) holds(key []byte) bool {
	return bytes.Compare(key, s.from) >= 0 && (s.to == nil || bytes.Compare(key, s.to) < 0)
}

// A row is a key with its stored value or, once the checksum has been verified, with its body.
type row struct{ key, data []byte }

// rows yields the bodies in s. It goes on after a damaged record, but not after a damaged page.
func (t *tree) rows(s span) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for r, err := range t.entries(s) {
			if err == nil {
				r.data, err = t.body(r.key, r.data)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// peek returns the value of an entry without its checksum verified, which would read all of a large body.
func (t *tree) peek(entry row) ([]byte, error) {
	if entry.data != nil {
		return entry.data, nil
	}
	large, err := t.require(entry.key)
	if err == nil {
		err = large.checkPath([]byte(largeKey))
	}
	if err != nil {
		return nil, err
	}
	return large.bucket.Get([]byte(largeKey)), nil
}

// entries yields the values and trees in s, with only their keys checked.
func (t *tree) entries(s span) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		if t == nil {
			return
		}
		c := cursor{tree: t, span: s, bolt: t.bucket.Cursor()}
		for move := c.start; ; move = c.step {
			if err := t.damaged(recoverDamage(move)); err != nil {
				yield(row{}, err)
				return
			}
			if c.seekErr != nil && !yield(row{}, c.seekErr) {
				return
			}
			c.seekErr = nil
			if c.current.key == nil {
				return
			}
			err := c.checkKey()
			if err == nil && !c.advanced() {
				yield(row{}, t.damaged(errOutOfOrder))
				return
			}
			if err == nil && !s.holds(c.current.key) || !yield(c.current, err) {
				return
			}
		}
	}
}

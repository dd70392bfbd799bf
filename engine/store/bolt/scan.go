package bolt

import (
	"bytes"
	"iter"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/storage/nskey"
)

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

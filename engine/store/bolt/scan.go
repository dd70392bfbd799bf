package bolt

import (
	"bytes"
	"iter"

	"github.com/graphrun/graphrun/engine/store"
)

// A span is the keys from one up to another. A nil bound is none.
type span struct {
	from, to []byte
	reverse  bool
}

// rowKey puts a byte before a caller's key, as bbolt takes no empty one.
func rowKey(key string) []byte { return append([]byte{'.'}, key...) }

func rowSpan(r store.Range) span {
	s := span{from: rowKey(r.From), reverse: r.Reverse}
	if r.To != "" {
		s.to = rowKey(r.To)
	}
	return s
}

// beginning returns the keys that begin with a prefix from nskey, whose last byte is small.
func beginning(prefix string) span {
	if prefix == "" {
		return span{}
	}
	s := span{from: []byte(prefix), to: []byte(prefix)}
	s.to[len(s.to)-1]++
	return s
}

func (s span) holds(key []byte) bool {
	return bytes.Compare(key, s.from) >= 0 && (s.to == nil || bytes.Compare(key, s.to) < 0)
}

// A row is a key and its value: as bbolt has it, or once checked, its body.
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
			if err := t.damaged(protect(move)); err != nil {
				yield(row{}, err)
				return
			}
			if c.doubt != nil && !yield(row{}, c.doubt) {
				return
			}
			c.doubt = nil
			if c.at.key == nil {
				return
			}
			err := c.checkKey()
			if err == nil && !c.advanced() {
				yield(row{}, t.damaged(errOutOfOrder))
				return
			}
			if err == nil && !s.holds(c.at.key) || !yield(c.at, err) {
				return
			}
		}
	}
}

package bolt

import (
	"bytes"
	"iter"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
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
			if err == nil && !s.holds(c.at.key) || !yield(c.at, err) {
				return
			}
		}
	}
}

// A cursor moves a bbolt cursor, and checks each leaf that it passes.
type cursor struct {
	*tree
	span
	bolt  *bbolt.Cursor
	at    row
	edge  []byte // where the checked leaves end
	first []byte // the tree's first key, when going backwards
	doubt error  // set if a damaged key may hide the start
}

func (c *cursor) start() error {
	if !c.reverse {
		if err := c.path.To(c.from); err != nil {
			return err
		}
		c.edge, c.doubt = c.path.High, c.vouch(c.from)
		c.at.key, c.at.data = c.bolt.Seek(c.from)
		return c.checkLeaves()
	}
	if err := c.path.To(nil); err != nil {
		return err
	}
	if c.first, _ = c.bolt.First(); c.first == nil {
		return nil
	}
	if c.to != nil {
		if err := c.path.To(c.to); err != nil {
			return err
		}
		c.doubt = c.vouch(c.to)
	}
	if err := c.path.Before(c.to); err != nil {
		return err
	}
	c.edge = c.path.Low
	if c.to != nil {
		if c.at.key, _ = c.bolt.Seek(c.to); c.at.key != nil {
			return c.step()
		}
	}
	c.at.key, c.at.data = c.bolt.Last()
	return c.checkLeaves()
}

func (c *cursor) step() error {
	switch {
	case !c.reverse:
		c.at.key, c.at.data = c.bolt.Next()
	case bytes.Equal(c.at.key, c.first):
		c.at = row{}
	default:
		// Prev stops at each leaf that this transaction has emptied.
		c.at.key = nil
		for tries := len(c.tx.file) / pages.Size; c.at.key == nil && tries > 0; tries-- {
			c.at.key, c.at.data = c.bolt.Prev()
		}
	}
	return c.checkLeaves()
}

func (c *cursor) checkLeaves() error {
	for c.edge != nil && (c.at.key == nil || bytes.Compare(c.at.key, c.edge) < 0 == c.reverse) {
		var err error
		if c.reverse {
			err = c.path.Before(c.edge)
			c.edge = c.path.Low
		} else {
			err = c.path.To(c.edge)
			c.edge = c.path.High
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) checkKey() error {
	entry := pages.Entry{Key: c.at.key, Value: c.at.data}
	if entry.Value == nil {
		if err := c.reach(entry.Key); err != nil {
			return err
		}
		if bucket := c.bucket.Bucket(entry.Key); bucket != nil {
			entry.Sequence = bucket.Sequence()
		}
	}
	return c.damaged(c.sum.checkKey(entry))
}

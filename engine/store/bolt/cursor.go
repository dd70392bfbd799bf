package bolt

import (
	"bytes"
	"errors"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
)

var errOutOfOrder = errors.New("its pages are out of order")

// A cursor moves a bbolt cursor, and checks each leaf that it passes. It checks
// the next leaf before stepping off the last key of one, as a bad pointer could
// trap bbolt in a loop. It also catches up after each step, because a
// transaction's own deletions can make a step pass several leaves.
type cursor struct {
	*tree
	span
	bolt  *bbolt.Cursor
	at    row
	rim   []byte // the furthest key in the checked leaves
	edge  []byte // the bound between them and the next leaf, or nil
	last  []byte // the latest key that passed its checksum
	first []byte // the tree's first key, when going backwards
	doubt error  // set if a damaged key may hide the start
}

func (c *cursor) start() error {
	if c.reverse {
		return c.startAtEnd()
	}
	if err := c.seek(c.from); err != nil {
		return err
	}
	if err := c.entered(c.path.To(c.from)); err != nil {
		return err
	}
	return c.catchUp()
}

func (c *cursor) startAtEnd() error {
	if err := c.path.To(nil); err != nil {
		return err
	}
	if c.first, _ = c.bolt.First(); c.first == nil {
		return nil
	}
	if c.to != nil {
		if err := c.seek(c.to); err != nil {
			return err
		}
	}
	if err := c.entered(c.path.Before(c.to)); err != nil {
		return err
	}
	if c.at.key != nil {
		return c.move()
	}
	c.at.key, c.at.data = c.bolt.Last()
	return c.catchUp()
}

func (c *cursor) seek(key []byte) error {
	if err := c.path.To(key); err != nil {
		return err
	}
	if i, _ := c.path.Leaf.Search(key); i == c.path.Leaf.Len() && c.path.High != nil {
		if err := c.path.To(c.path.High); err != nil {
			return err
		}
	}
	c.doubt = c.vouch(key)
	c.at.key, c.at.data = c.bolt.Seek(key)
	return nil
}

func (c *cursor) step() error {
	if c.edge != nil && bytes.Equal(c.at.key, c.rim) {
		if err := c.checkNextLeaf(); err != nil {
			return err
		}
	}
	return c.move()
}

func (c *cursor) move() error {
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
	return c.catchUp()
}

func (c *cursor) catchUp() error {
	for c.edge != nil && (c.at.key == nil || bytes.Compare(c.at.key, c.edge) < 0 == c.reverse) {
		if err := c.checkNextLeaf(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) checkNextLeaf() error {
	edge, next := c.edge, c.path.To
	if c.reverse {
		next = c.path.Before
	}
	err := c.entered(next(edge))
	if err == nil && c.edge != nil && !c.beyond(c.edge, edge) {
		return errOutOfOrder
	}
	return err
}

// entered notes the leaf that the path has moved to, and passes on the move's error.
func (c *cursor) entered(err error) error {
	leaf := c.path.Leaf
	switch {
	case err != nil || leaf.Len() == 0:
		c.rim, c.edge = nil, nil
	case c.reverse:
		c.rim, c.edge = leaf.Key(0), c.path.Low
	default:
		c.rim, c.edge = leaf.Key(leaf.Len()-1), c.path.High
	}
	return err
}

// beyond reports whether the scan meets a after b.
func (c *cursor) beyond(a, b []byte) bool {
	if c.reverse {
		a, b = b, a
	}
	return bytes.Compare(a, b) > 0
}

// advanced reports whether the current key follows the one it was last asked about.
func (c *cursor) advanced() bool {
	last := c.last
	c.last = c.at.key
	return last == nil || c.beyond(c.last, last)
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

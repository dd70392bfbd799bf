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
// trap bbolt in a loop. After each step it also checks any leaves that
// were skipped, because the transaction's own deletions can make a step pass several.
type cursor struct {
	*tree
	span
	bolt           *bbolt.Cursor
	current        row
	lastCheckedKey []byte // the furthest key in the checked leaves
	leafBound      []byte // the key that separates them from the next leaf, or nil
	previousKey    []byte // the latest key that passed its checksum
	firstKey       []byte // the tree's first key, when going backwards
	seekErr        error  // set if a damaged key may have misled the first search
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
	return c.checkSkippedLeaves()
}

func (c *cursor) startAtEnd() error {
	if err := c.path.To(nil); err != nil {
		return err
	}
	if c.firstKey, _ = c.bolt.First(); c.firstKey == nil {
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
	if c.current.key != nil {
		return c.move()
	}
	c.current.key, c.current.data = c.bolt.Last()
	return c.checkSkippedLeaves()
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
	c.seekErr = c.checkNeighbourKeys(key)
	c.current.key, c.current.data = c.bolt.Seek(key)
	return nil
}

func (c *cursor) step() error {
	if c.leafBound != nil && bytes.Equal(c.current.key, c.lastCheckedKey) {
		if err := c.checkNextLeaf(); err != nil {
			return err
		}
	}
	return c.move()
}

func (c *cursor) move() error {
	switch {
	case !c.reverse:
		c.current.key, c.current.data = c.bolt.Next()
	case bytes.Equal(c.current.key, c.firstKey):
		c.current = row{}
	default:
		// Prev stops at each leaf that this transaction has emptied.
		c.current.key = nil
		for tries := len(c.tx.file) / pages.Size; c.current.key == nil && tries > 0; tries-- {
			c.current.key, c.current.data = c.bolt.Prev()
		}
	}
	return c.checkSkippedLeaves()
}

func (c *cursor) checkSkippedLeaves() error {
	for c.leafBound != nil && (c.current.key == nil || bytes.Compare(c.current.key, c.leafBound) < 0 == c.reverse) {
		if err := c.checkNextLeaf(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) checkNextLeaf() error {
	edge, next := c.leafBound, c.path.To
	if c.reverse {
		next = c.path.Before
	}
	err := c.entered(next(edge))
	if err == nil && c.leafBound != nil && !c.beyond(c.leafBound, edge) {
		return errOutOfOrder
	}
	return err
}

// entered notes the leaf that the path has moved to, and passes on the move's error.
func (c *cursor) entered(err error) error {
	leaf := c.path.Leaf
	switch {
	case err != nil || leaf.Len() == 0:
		c.lastCheckedKey, c.leafBound = nil, nil
	case c.reverse:
		c.lastCheckedKey, c.leafBound = leaf.Key(0), c.path.Low
	default:
		c.lastCheckedKey, c.leafBound = leaf.Key(leaf.Len()-1), c.path.High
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

// advanced reports whether the current key comes after that of the previous call.
func (c *cursor) advanced() bool {
	last := c.previousKey
	c.previousKey = c.current.key
	return last == nil || c.beyond(c.previousKey, last)
}

func (c *cursor) checkKey() error {
	entry := pages.Entry{Key: c.current.key, Value: c.current.data}
	if entry.Value == nil {
		if err := c.checkPath(entry.Key); err != nil {
			return err
		}
		if bucket := c.bucket.Bucket(entry.Key); bucket != nil {
			entry.Sequence = bucket.Sequence()
		}
	}
	return c.damaged(c.sum.checkKey(entry))
}

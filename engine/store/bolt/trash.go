package bolt

import (
	"context"
	"encoding/binary"

	"github.com/graphrun/graphrun/internal/storage/pace"
)

// To delete a table, bbolt visits every page of it. So a large one is moved to the
// trash, which takes no time and is just as final, and is deleted from there in steps.
// In the trash each has a bin to itself, whose name begins with the checksum of the table's former parent.

func formerParent(bin []byte) checksum {
	var sum [4]byte
	copy(sum[:], bin)
	return checksum(binary.BigEndian.Uint32(sum[:]))
}

// discard is remove for a table of any size.
func (t *tree) discard(name []byte) error {
	table, err := t.child(name)
	// bbolt moves a bucket as it is on disk, without the changes of this transaction.
	if err != nil || table == nil || table.bucket.Root() == 0 || t.tx.changed[table.bucket] || !table.overspends() {
		return t.remove(name)
	}
	trash, err := t.tx.root.create([]byte(trashBucket))
	if err != nil {
		return err
	}
	binName := binary.BigEndian.AppendUint32(nil, uint32(t.sum))
	binName = binary.BigEndian.AppendUint64(binName, uint64(t.bucket.Tx().ID())) //nolint:gosec // it is positive
	binName = binary.BigEndian.AppendUint64(binName, uint64(t.tx.trashed))       //nolint:gosec // so is this
	bin, err := trash.create(binName)
	if err == nil {
		err = t.beginChange(name)
	}
	if err != nil {
		return err
	}
	t.tx.trashed++
	return t.damaged(t.bucket.MoveBucket(name, bin.bucket))
}

// overspends counts the table among those that the transaction deletes, and reports whether they are too much.
func (t *tree) overspends() bool {
	for entry, err := range t.entries(span{}) {
		if err != nil {
			return false // remove decides what damage allows
		}
		if t.tx.freed += t.cost(entry); t.tx.freed > pace.Limit {
			return true
		}
	}
	return false
}

// isLargeAndWithin reports whether s holds all of a table, and more than a transaction should delete one by one.
func (t *tree) isLargeAndWithin(s span) bool {
	count := 0
	for _, err := range t.entries(span{from: s.from, to: s.to}) {
		if count++; err != nil || count > pace.Limit {
			break
		}
	}
	if count <= pace.Limit {
		return false
	}
	for _, reverse := range []bool{false, true} {
		for end, err := range t.entries(span{reverse: reverse}) {
			if err != nil || !s.holds(end.key) {
				return false
			}
			break
		}
	}
	return true
}

// cost is that of deleting an entry along with its neighbours.
func (t *tree) cost(entry row) int {
	value, _ := t.peek(entry) // damage shows when it is removed
	return pace.Cost(pace.Read, len(value))
}

// updateAndPurge is update for a change that may discard tables.
func (db *DB) updateAndPurge(ctx context.Context, apply func(root *tree) error) error {
	trashed := false
	err := db.update(ctx, func(root *tree) error {
		before := root.tx.trashed
		err := apply(root)
		trashed = root.tx.trashed > before
		return err
	})
	if err == nil && trashed {
		_ = db.emptyTrash(ctx) // the change has been made, and Tidy frees what is left
	}
	return err
}

func (db *DB) emptyTrash(ctx context.Context) error {
	return pace.Repeat(ctx, func() (done bool, err error) {
		done = true
		err = db.updateExisting(ctx, func(root *tree) (err error) {
			done, err = purgeTrash(root)
			return err
		})
		return done, err
	})
}

func purgeTrash(root *tree) (empty bool, err error) {
	trash, err := root.child([]byte(trashBucket))
	if trash == nil {
		return true, err
	}
	bins, err := trash.keys(span{})
	if err != nil {
		return false, err
	}
	for _, name := range bins {
		if gone, err := purgeBin(trash, name); !gone || err != nil {
			return false, err
		}
	}
	return true, root.remove([]byte(trashBucket))
}

func purgeBin(trash *tree, name []byte) (gone bool, err error) {
	bin, err := trash.require(name)
	if err != nil {
		return false, err
	}
	bin.sum = formerParent(name)
	var table *tree
	if names, _ := bin.keys(span{}); len(names) == 1 {
		table, _ = bin.child(names[0])
	}
	// What fails its checksums cannot be read in steps, but can still be removed at once.
	var keys [][]byte
	budget := trash.tx.sharedBudget()
	for entry, err := range table.entries(span{}) {
		if err != nil {
			break
		}
		if budget.Exhausted() {
			return false, table.removeKeys(keys)
		}
		keys = append(keys, entry.key)
		budget.Spend(table.cost(entry))
	}
	return true, trash.remove(name)
}

package bolt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"go.etcd.io/bbolt"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/engine/store/bolt/internal/pages"
)

// A tree is a bbolt bucket whose pages and checksums are checked as it is used.
// A nil tree reads as empty.
type tree struct {
	tx     *transaction
	bucket *bbolt.Bucket
	path   pages.Path
	sum    checksum
	owner  *Damage // whose data this is, for errors
	arena  []byte  // room for new values, which bbolt keeps until the commit
}

// A body of largeBody bytes gets a bucket to itself, under the key largeKey.
// In a shared leaf bbolt would copy it whenever a neighbour changed.
const (
	largeBody = 16 << 10
	largeKey  = "."
)

// ownedBy returns the same tree, with errors that name owner.
func (t *tree) ownedBy(owner Damage) *tree {
	if t != nil {
		t.owner = &owner
	}
	return t
}

func (t *tree) damaged(cause error) error {
	if cause == nil {
		return nil
	}
	var damage Damage
	if t.owner != nil {
		damage = *t.owner
	}
	damage.Problem = cause.Error()
	return &damageError{database: t.tx.name, damage: damage}
}

// checkPath checks the pages that lead to key.
func (t *tree) checkPath(key []byte) error { return t.damaged(t.path.To(key)) }

// checkNeighbourKeys checks that a damaged key did not hide key from a binary search. A key
// that misleads the search is next to where it stops, so the two neighbours are enough.
func (t *tree) checkNeighbourKeys(key []byte) error {
	if err := t.checkPath(key); err != nil {
		return err
	}
	leaf := t.path.Leaf
	at, found := leaf.Search(key)
	for i := max(at-1, 0); !found && i <= at && i < leaf.Len(); i++ {
		if err := t.sum.checkKey(leaf.Entry(i)); err != nil {
			return t.damaged(err)
		}
	}
	if at == leaf.Len() && t.path.High != nil {
		return t.checkPath(t.path.High)
	}
	return nil
}

// get returns the body under key, or store.ErrNotFound.
func (t *tree) get(key []byte) ([]byte, error) {
	if t == nil {
		return nil, store.ErrNotFound
	}
	if err := t.checkPath(key); err != nil {
		return nil, err
	}
	return t.body(key, t.bucket.Get(key))
}

// body checks a value that bbolt returned, which is nil for a bucket or for nothing.
func (t *tree) body(key, value []byte) ([]byte, error) {
	if value != nil {
		body, err := t.sum.unseal(key, value)
		return body, t.damaged(err)
	}
	large, err := t.child(key)
	if err != nil {
		return nil, err
	}
	body, err := large.get([]byte(largeKey))
	if large != nil && errors.Is(err, store.ErrNotFound) {
		return nil, t.damaged(errBadBody)
	}
	return body, err
}

// child returns the tree under name, or nil.
func (t *tree) child(name []byte) (*tree, error) {
	if t == nil {
		return nil, nil
	}
	if err := t.checkPath(name); err != nil {
		return nil, err
	}
	bucket := t.bucket.Bucket(name)
	if bucket == nil {
		return nil, t.checkNeighbourKeys(name)
	}
	child := t.subtree(name, bucket)
	if bucket.Sequence() != uint64(child.sum) {
		return nil, t.damaged(errBadKey)
	}
	return child, nil
}

func (t *tree) subtree(name []byte, bucket *bbolt.Bucket) *tree {
	root := pages.Root{ID: uint64(bucket.Root())}
	if i, found := t.path.Leaf.Search(name); found && t.path.Leaf.Entry(i).Root.ID == root.ID {
		root = t.path.Leaf.Entry(i).Root
	}
	return &tree{tx: t.tx, bucket: bucket, path: t.tx.file.Path(root), sum: t.sum.with(name), owner: t.owner}
}

// require is child for a tree that must exist.
func (t *tree) require(name []byte) (*tree, error) {
	child, err := t.child(name)
	if err == nil && child == nil {
		err = t.damaged(errors.New("a table is missing"))
	}
	return child, err
}

// create returns the tree under name, and adds it if it is missing.
func (t *tree) create(name []byte) (*tree, error) {
	if child, err := t.child(name); child != nil || err != nil {
		return child, err
	}
	if err := t.beginChange(name); err != nil {
		return nil, err
	}
	bucket, err := t.bucket.CreateBucket(name)
	if err != nil {
		return nil, t.damaged(err)
	}
	child := t.subtree(name, bucket)
	return child, bucket.SetSequence(uint64(child.sum))
}

// beginChange counts a change to key and checks its pages. It must come before every change.
func (t *tree) beginChange(key []byte) error {
	t.noteChange()
	return t.checkPath(key)
}

func (t *tree) noteChange() {
	t.tx.changes++
	if t.tx.changed == nil {
		t.tx.changed = map[*bbolt.Bucket]bool{}
	}
	t.tx.changed[t.bucket] = true
}

// put stores a copy of body under key.
func (t *tree) put(key, body []byte) error {
	if len(body) < largeBody {
		return t.putValue(key, body)
	}
	if len(body) > maxBody {
		return fmt.Errorf("a record of %d bytes %w: the limit is %d", len(body), store.ErrInvalid, maxBody)
	}
	if err := t.remove(key); err != nil {
		return err
	}
	large, err := t.create(key)
	if err != nil {
		return err
	}
	return large.putValue([]byte(largeKey), body)
}

const maxBody = 1 << 30

func (t *tree) putValue(key, body []byte) error {
	if err := t.beginChange(key); err != nil {
		return err
	}
	if size := len(body) + trailerSize; size > cap(t.arena) {
		t.arena = make([]byte, 0, size)
	}
	value := t.sum.seal(t.arena, key, body)
	t.arena = value[len(value):]
	if t.bucket.Put(key, value) == nil {
		return nil
	}
	if err := t.remove(key); err != nil { // a large body was in the way
		return err
	}
	return t.damaged(t.bucket.Put(key, value))
}

// remove deletes the value or tree under key, if there is one.
func (t *tree) remove(key []byte) error {
	if err := t.checkPath(key); err != nil {
		return err
	}
	bucket := t.bucket.Bucket(key)
	if bucket == nil {
		t.noteChange()
		return t.damaged(t.bucket.Delete(key))
	}
	if err := t.subtree(key, bucket).path.Verify(); err != nil {
		return t.damaged(err)
	}
	t.noteChange()
	return t.damaged(t.bucket.DeleteBucket(key))
}

// A checksum is a CRC-32 of the names of the buckets on the path to a bucket or key.
//
// A value ends with two bytes of its key's checksum and four of the checksum
// of key and body. A bucket keeps its name's checksum as its sequence number.
// Keys have their own checksum so that a search which finds nothing can verify
// the keys on either side, even if their bodies are damaged.
type checksum uint32

const trailerSize = 6

var (
	errBadKey  = errors.New("a key fails its checksum")
	errBadBody = errors.New("a record fails its checksum")
)

// with uses the IEEE polynomial, because preparing Castagnoli's would slow every start.
func (c checksum) with(data []byte) checksum {
	return checksum(crc32.Update(uint32(c), crc32.IEEETable, data))
}

// seal appends to dst the value that stores body under key.
func (c checksum) seal(dst, key, body []byte) []byte {
	sum := c.with(key)
	dst = binary.LittleEndian.AppendUint16(append(dst, body...), uint16(sum))
	return binary.LittleEndian.AppendUint32(dst, uint32(sum.with(body)))
}

func (c checksum) unseal(key, value []byte) ([]byte, error) {
	end := len(value) - trailerSize
	if end < 0 || uint32(c.with(key).with(value[:end])) != binary.LittleEndian.Uint32(value[end+2:]) {
		return nil, errBadBody
	}
	return value[:end:end], nil
}

func (c checksum) checkKey(e pages.Entry) error {
	sum, end := c.with(e.Key), len(e.Value)-trailerSize
	if e.Value == nil && e.Sequence == uint64(sum) || end >= 0 && uint16(sum) == binary.LittleEndian.Uint16(e.Value[end:]) {
		return nil
	}
	return errBadKey
}

// Package pages checks the pages of a bbolt file. bbolt trusts what it reads:
// a wrong count makes it skip records, a wrong pointer can make it recurse
// until the process dies, and its own checker crashes on a wild offset. So a
// page is checked here, with bounds, before bbolt is allowed to use it.
package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"
)

// Size is the size of a page in every database of ours, on any system.
const Size = 4096

// A page starts with its id (8 bytes), kind (2), number of elements (2) and
// number of further pages (4). The elements follow, and then their keys and
// values without gaps.
const (
	headerSize  = 16
	elementSize = 16
	bucketSize  = 16 // a nested bucket's value starts with its root and its sequence

	branchKind   = 0x01
	leafKind     = 0x02
	freelistKind = 0x10

	maxDepth = 32
)

func u16(b []byte, at int) int    { return int(binary.NativeEndian.Uint16(b[at:])) }
func u32(b []byte, at int) int    { return int(binary.NativeEndian.Uint32(b[at:])) }
func u64(b []byte, at int) uint64 { return binary.NativeEndian.Uint64(b[at:]) }

// A File is the part of a database that is in use.
type File []byte

// A Page is a branch or leaf whose elements all lie within it. Nil is an empty leaf.
type Page []byte

func malformed(id uint64) error { return fmt.Errorf("page %d is malformed", id) }

func (f File) page(id uint64) (Page, error) {
	if id < 2 || id >= uint64(len(f)/Size) {
		return nil, fmt.Errorf("page %d is outside the file", id)
	}
	p := Page(f[id*Size:])
	length := (u32(p, 12) + 1) * Size
	if u64(p, 0) != id || length <= 0 || length > len(p) || p[:length].used() <= length-Size {
		return nil, malformed(id)
	}
	return p[:length], nil
}

// child returns a page that its parent says holds the keys from low up to high.
func (f File) child(id uint64, low, high []byte) (Page, error) {
	p, err := f.page(id)
	if err != nil || low == nil {
		return p, err
	}
	if p.Len() == 0 || !bytes.Equal(p.Key(0), low) || high != nil && !p.leaf() && bytes.Compare(p.Key(p.Len()-1), high) >= 0 {
		return nil, fmt.Errorf("page %d does not hold the keys that lead to it", id)
	}
	return p, nil
}

// used returns the number of bytes in use, or 0 if the page is malformed.
func (p Page) used() int {
	end := headerSize + p.Len()*elementSize
	if end > len(p) || !p.leaf() && (u16(p, 8) != branchKind || p.Len() == 0) {
		return 0
	}
	for i := range p.Len() {
		start, keySize, valueSize := p.element(i)
		if start != end || keySize <= 0 || valueSize < 0 || keySize > len(p)-end || valueSize > len(p)-end-keySize {
			return 0
		}
		end += keySize + valueSize
		if p.leaf() && p.flags(i) != 0 && !p.holdsBucket(i) {
			return 0
		}
	}
	return end
}

func (p Page) holdsBucket(i int) bool {
	value := p.value(i)
	return p.flags(i) == 1 && len(value) >= bucketSize && (u64(value, 0) != 0 || len(value) >= bucketSize+headerSize)
}

func (p Page) leaf() bool { return p == nil || u16(p, 8) == leafKind }

// Len returns the number of elements.
func (p Page) Len() int {
	if p == nil {
		return 0
	}
	return u16(p, 10)
}

func (p Page) element(i int) (start, keySize, valueSize int) {
	at := headerSize + i*elementSize
	if p.leaf() {
		return at + u32(p, at+4), u32(p, at+8), u32(p, at+12)
	}
	return at + u32(p, at), u32(p, at+4), 0
}

// Key returns the key of element i.
func (p Page) Key(i int) []byte {
	start, keySize, _ := p.element(i)
	return p[start : start+keySize]
}

func (p Page) value(i int) []byte {
	start, keySize, valueSize := p.element(i)
	return p[start+keySize : start+keySize+valueSize]
}

func (p Page) flags(i int) int { return u32(p, headerSize+i*elementSize) }

// link returns the child i of a branch and its bounds, given the branch's upper bound.
func (p Page) link(i int, limit []byte) (id uint64, low, high []byte) {
	if i+1 < p.Len() {
		limit = p.Key(i + 1)
	}
	return u64(p, headerSize+i*elementSize+8), p.Key(i), limit
}

// Search returns the first element whose key is not below key, and whether it is key.
func (p Page) Search(key []byte) (int, bool) {
	return sort.Find(p.Len(), func(i int) int { return bytes.Compare(key, p.Key(i)) })
}

// An Entry is an element of a leaf: a value or a nested bucket.
type Entry struct {
	Key      []byte
	Value    []byte // nil for a bucket
	Sequence uint64 // of a bucket
	Root     Root   // of a bucket
}

// A Root is where a bucket starts: on a page, or inside its parent's leaf.
type Root struct {
	ID     uint64
	inline []byte
}

// Entry returns element i of a leaf.
func (p Page) Entry(i int) Entry {
	value := p.value(i)
	if p.flags(i) == 0 {
		return Entry{Key: p.Key(i), Value: value}
	}
	return Entry{Key: p.Key(i), Sequence: u64(value, 8), Root: Root{ID: u64(value, 0), inline: value[bucketSize:]}}
}

func (f File) root(r Root) (Page, error) {
	switch p := Page(r.inline); {
	case r.ID != 0 && len(p) == 0:
		return f.page(r.ID)
	case len(p) == 0:
		return nil, nil // the bucket is not on disk yet
	case r.ID == 0 && u64(p, 0) == 0 && p.leaf() && p.used() == len(p):
		return p, nil
	}
	return nil, errors.New("a small table is malformed")
}

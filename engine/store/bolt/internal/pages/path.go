package pages

import (
	"bytes"
	"cmp"
	"fmt"
)

// A Path checks the pages from a bucket's root down to one leaf. It remembers
// them, so moving to a nearby key is cheap.
type Path struct {
	Leaf      Page
	Low, High []byte // the keys that lead to Leaf; nil is no bound

	file    File
	root    Root
	checked []step
	atLeaf  bool
}

type step struct {
	id   uint64
	page Page
}

// Path starts at root, and has checked nothing yet.
func (f File) Path(root Root) Path { return Path{file: f, root: root} }

// To moves to the leaf where key belongs.
func (p *Path) To(key []byte) error {
	if p.atLeaf && bytes.Compare(key, p.Low) >= 0 && (p.High == nil || bytes.Compare(key, p.High) < 0) {
		return nil
	}
	return p.descend(func(branch Page) int {
		i, found := branch.Search(key)
		if found {
			return i
		}
		return max(i-1, 0)
	})
}

// Before moves to the leaf of the last key below key, or to the last leaf if key is nil.
func (p *Path) Before(key []byte) error {
	return p.descend(func(branch Page) int {
		if key == nil {
			return branch.Len() - 1
		}
		i, _ := branch.Search(key)
		return max(i-1, 0)
	})
}

func (p *Path) descend(choose func(branch Page) int) error {
	p.atLeaf, p.Low, p.High = false, nil, nil
	if p.checked == nil {
		root, err := p.file.root(p.root)
		if err != nil {
			return err
		}
		p.checked = append(p.checked, step{p.root.ID, root})
	}
	page := p.checked[0].page
	for depth := 1; !page.leaf(); depth++ {
		i := choose(page)
		id, low, high := page.link(i, p.High)
		if depth == maxDepth {
			return malformed(id)
		}
		if depth == len(p.checked) || p.checked[depth].id != id || !bytes.Equal(p.checked[depth].page.Key(0), low) {
			child, err := p.file.child(id, low, high)
			if err != nil {
				return err
			}
			p.checked = append(p.checked[:depth], step{id, child})
		}
		if i > 0 {
			p.Low = low
		}
		page, p.High = p.checked[depth].page, high
	}
	p.Leaf, p.atLeaf = page, true
	return nil
}

// A Visitor receives each entry of one bucket, or the error of a page that cannot be
// read. For a nested bucket it returns the visitor for its entries, or nil to skip them.
type Visitor func(Entry, error) Visitor

// A Walk reads every page beneath a root, each at most once.
type Walk struct {
	file File
	seen map[uint64]bool
}

// Walk passes the whole bucket to v, as it is on disk.
func (p *Path) Walk(v Visitor) *Walk {
	w := &Walk{file: p.file, seen: map[uint64]bool{}}
	w.bucket(p.root, v)
	return w
}

func (w *Walk) bucket(root Root, v Visitor) {
	page, err := w.file.root(root)
	w.page(root.ID, page, err, nil, v)
}

func (w *Walk) page(id uint64, page Page, err error, limit []byte, v Visitor) {
	if err == nil && id != 0 {
		err = w.markSeen(id, len(page)/Size)
	}
	if err != nil {
		v(Entry{}, err)
		return
	}
	for i := range page.Len() {
		if !page.leaf() {
			id, low, high := page.link(i, limit)
			child, err := w.file.child(id, low, high)
			w.page(id, child, err, high, v)
			continue
		}
		entry := page.Entry(i)
		if inner := v(entry, nil); inner != nil && entry.Value == nil {
			w.bucket(entry.Root, inner)
		}
	}
}

func (w *Walk) markSeen(first uint64, count int) error {
	for id := first; count > 0; id, count = id+1, count-1 {
		if w.seen[id] {
			return fmt.Errorf("page %d is used twice", id)
		}
		w.seen[id] = true
	}
	return nil
}

// CheckAllPagesKnown checks, after a walk of the whole file, that each page is either in use or free.
func (w *Walk) CheckAllPagesKnown(free Freelist) error {
	if err := w.markSeen(free.id, free.length); err != nil {
		return err
	}
	for _, id := range free.Pages {
		if err := w.markSeen(id, 1); err != nil {
			return err
		}
	}
	if lost := len(w.file)/Size - 2 - len(w.seen); lost != 0 {
		return fmt.Errorf("%d pages are neither in use nor free", lost)
	}
	return nil
}

// Verify returns the first error in the pages of the bucket and of those inside it.
func (p *Path) Verify() (first error) {
	var visit Visitor
	visit = func(_ Entry, err error) Visitor {
		first = cmp.Or(first, err)
		return visit
	}
	p.Walk(visit)
	return first
}

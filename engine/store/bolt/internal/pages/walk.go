package pages

import "fmt"

// A Visitor receives what a walk finds in one bucket.
type Visitor interface {
	// Visit receives each entry. For a bucket it returns who visits that, or nil to pass over it.
	Visit(Entry) Visitor
	// Fault receives a page that cannot be read. The walk goes on with the next.
	Fault(error)
}

// A Walk reads every page beneath a root, each at most once.
type Walk struct {
	file File
	seen map[uint64]bool
}

// Walk shows v the whole bucket, as it is on disk.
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
		err = w.claim(id, len(page)/Size)
	}
	if err != nil {
		v.Fault(err)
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
		if inner := v.Visit(entry); inner != nil && entry.Value == nil {
			w.bucket(entry.Root, inner)
		}
	}
}

func (w *Walk) claim(first uint64, count int) error {
	for id := first; count > 0; id, count = id+1, count-1 {
		if w.seen[id] {
			return fmt.Errorf("page %d is used twice", id)
		}
		w.seen[id] = true
	}
	return nil
}

// Account checks, after a walk of the whole file, that each page is either in use or free.
func (w *Walk) Account(free Freelist) error {
	if err := w.claim(free.id, free.length); err != nil {
		return err
	}
	for _, id := range free.pages {
		if err := w.claim(id, 1); err != nil {
			return err
		}
	}
	if lost := len(w.file)/Size - 2 - len(w.seen); lost != 0 {
		return fmt.Errorf("%d pages are neither in use nor free", lost)
	}
	return nil
}

// Sound returns the first fault in the pages of the bucket and of those inside it.
func (p *Path) Sound() error {
	var first firstFault
	p.Walk(&first)
	return first.err
}

type firstFault struct{ err error }

func (f *firstFault) Visit(Entry) Visitor { return f }

func (f *firstFault) Fault(err error) {
	if f.err == nil {
		f.err = err
	}
}

package pages

import "bytes"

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

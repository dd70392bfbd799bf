package pdf

import (
	"cmp"
	"slices"
	"sort"

	"github.com/graphrun/graphrun/internal/search/document/pdf/pdfium"
)

const (
	ruleSlack = 2    // points by which the pieces of one rule may miss each other
	maxRules  = 2000 // more are a drawing, not tables
)

// A rule is a line at one height or distance from the left, which runs from one place to another.
type rule struct{ at, from, to float64 }

// rules are sorted by where they are.
type rules struct{ across, down []rule }

func rulesOf(boxes []pdfium.Rect, d direction) rules {
	var r rules
	for _, box := range boxes {
		if b := d.turn(box); b.Right-b.Left > b.Top-b.Bottom {
			r.across = append(r.across, rule{(b.Bottom + b.Top) / 2, b.Left, b.Right})
		} else {
			r.down = append(r.down, rule{(b.Left + b.Right) / 2, b.Bottom, b.Top})
		}
	}
	if r = (rules{joinRules(r.across), joinRules(r.down)}); len(r.across)+len(r.down) > maxRules {
		return rules{}
	}
	return r
}

// joinRules makes one rule of those that continue each other, as the borders of cells do.
func joinRules(pieces []rule) (joined []rule) {
	slices.SortFunc(pieces, func(a, b rule) int { return cmp.Compare(a.at, b.at) })
	for len(pieces) > 0 {
		at := pieces[0].at
		n := sort.Search(len(pieces), func(i int) bool { return pieces[i].at > at+ruleSlack })
		n = max(n, 1)
		slices.SortFunc(pieces[:n], func(a, b rule) int { return cmp.Compare(a.from, b.from) })
		for i, p := range pieces[:n] {
			if last := len(joined) - 1; i > 0 && p.from <= joined[last].to+ruleSlack {
				joined[last].to = max(joined[last].to, p.to)
			} else {
				joined = append(joined, rule{at, p.from, p.to})
			}
		}
		pieces = pieces[n:]
	}
	return joined
}

func (r rules) mirror() {
	for i, a := range r.across {
		r.across[i] = rule{a.at, -a.to, -a.from}
	}
	for i := range r.down {
		r.down[i].at *= -1
	}
	slices.Reverse(r.down)
}

// between returns the rules that lie between two places.
func between(sorted []rule, low, high float64) []rule {
	sorted = sorted[sort.Search(len(sorted), func(i int) bool { return sorted[i].at >= low }):]
	return sorted[:sort.Search(len(sorted), func(i int) bool { return sorted[i].at > high })]
}

// walls returns where rules between left and right cut through the whole height of a line of text.
func (r rules) walls(left, right, base, size float64) (at []float64) {
	for _, w := range between(r.down, left, right) {
		if w.from < base && w.to > base+size*0.6 {
			at = append(at, w.at)
		}
	}
	return at
}

// inGrid reports whether a rule runs down between left and right at a height, and another goes through it.
func (r rules) inGrid(left, right, height float64) bool {
	return slices.ContainsFunc(between(r.down, left, right), func(w rule) bool {
		return w.from < height && height < w.to && r.crossing(w.from+2*ruleSlack, w.to-2*ruleSlack, left, right) > 0
	})
}

// crossing counts the rules between two heights that reach from left to right.
func (r rules) crossing(low, high, left, right float64) (n int) {
	for _, a := range between(r.across, low, high) {
		n += count(a.from <= left && right <= a.to)
	}
	return n
}

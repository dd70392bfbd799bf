package memory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/terms"
)

// A collection is the records of one search, with each thread's turns in order.
type collection struct {
	all        []*version
	threads    []int // the number of each record's thread; a fact is one by itself
	meanLength float64
}

// newCollection sorts all, which must not be empty.
func newCollection(all []*version) *collection {
	slices.SortFunc(all, func(a, b *version) int {
		if order := compareThreads(a, b); order != 0 {
			return order
		}
		return cmp.Or(a.created.Compare(b.created), a.serial-b.serial)
	})
	c := &collection{all: all, threads: make([]int, len(all))}
	var analyzer terms.Analyzer
	thread, length := 0, 1
	for i, v := range all {
		if v.terms == "" {
			v.analyse(&analyzer)
		}
		if i > 0 && (!v.isTurn() || compareThreads(all[i-1], v) != 0) {
			thread++
		}
		c.threads[i], length = thread, length+v.terms.len()
	}
	c.meanLength = float64(length) / float64(len(all))
	return c
}

func compareThreads(a, b *version) int {
	return cmp.Or(slices.Compare(a.ns, b.ns), int(tableOf(a.kind))-int(tableOf(b.kind)), strings.Compare(a.thread, b.thread))
}

func (c *collection) threadCount() int { return c.threads[len(c.threads)-1] + 1 }

// together reports whether there is a record j, in the thread of record i.
func (c *collection) together(i, j int) bool {
	return j >= 0 && j < len(c.all) && c.threads[i] == c.threads[j]
}

func (c *collection) relativeLength(i int) float64 {
	return float64(c.all[i].terms.len()) / c.meanLength
}

package memory

import (
	"cmp"
	"slices"

	"github.com/graphrun/graphrun/internal/terms"
)

// A collection is the records of one search, with each thread's turns in order.
type collection struct {
	all        []*version
	threads    []int // the number of each record's thread; a fact is one by itself
	meanLength float64
}

// newCollection takes the records of a scan, of which there must be one.
func newCollection(all []*version) *collection {
	c := &collection{all: make([]*version, 0, len(all)), threads: make([]int, 0, len(all))}
	var analyzer terms.Analyzer
	length := 1
	for n, thread := range byThread(all) {
		slices.SortFunc(thread, func(a, b *version) int { return cmp.Or(a.created.Compare(b.created), a.serial-b.serial) })
		for _, v := range thread {
			if v.terms == "" {
				v.analyse(&analyzer)
			}
			c.all, c.threads, length = append(c.all, v), append(c.threads, n), length+v.terms.len()
		}
	}
	c.meanLength = float64(length) / float64(len(all))
	return c
}

// byThread keeps the records of one table together, as a scan gives them.
func byThread(all []*version) [][]*version {
	var threads [][]*version
	places := map[string]int{}
	for i, v := range all {
		if i > 0 && !slices.Equal(v.ns, all[i-1].ns) {
			clear(places)
		}
		switch place, seen := places[v.thread]; {
		case !v.isTurn():
			threads = append(threads, all[i:i+1])
		case seen:
			threads[place] = append(threads[place], v)
		default:
			places[v.thread], threads = len(threads), append(threads, []*version{v})
		}
	}
	return threads
}

func (c *collection) threadCount() int { return c.threads[len(c.threads)-1] + 1 }

// together reports whether there is a record j, in the thread of record i.
func (c *collection) together(i, j int) bool {
	return j >= 0 && j < len(c.all) && c.threads[i] == c.threads[j]
}

func (c *collection) relativeLength(i int) float64 {
	return float64(c.all[i].terms.len()) / c.meanLength
}

package memory

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/internal/terms"
)

// A collection is the records of one search, with each thread's turns in order.
type collection struct {
	all     []*version
	threads []int // the number of each record's thread; a fact is one by itself
}

func newCollection(all []*version) *collection {
	slices.SortFunc(all, func(a, b *version) int {
		if order := cmp.Or(slices.Compare(a.ns, b.ns), int(tableOf(a.kind))-int(tableOf(b.kind)), strings.Compare(a.thread, b.thread)); order != 0 {
			return order
		}
		return cmp.Or(a.created.Compare(b.created), a.serial-b.serial)
	})
	c := &collection{all: all, threads: make([]int, len(all))}
	var analyzer terms.Analyzer
	for i, v := range all {
		if v.terms == "" {
			v.analyse(&analyzer)
		}
		if i > 0 {
			c.threads[i] = c.threads[i-1]
			if before := all[i-1]; before.kind != KindTurn || v.thread != before.thread || v.kind != KindTurn || !slices.Equal(v.ns, before.ns) {
				c.threads[i]++
			}
		}
	}
	return c
}

func (c *collection) together(i, j int) bool {
	return j >= 0 && j < len(c.all) && c.threads[i] == c.threads[j]
}

func (c *collection) scores(query *terms.Query, cosines []float64) []float64 {
	wanted := query.Terms()
	n := len(wanted)
	counts, holding, total := make([]float64, n*len(c.all)), make([]int, n), 0
	for i, v := range c.all {
		total += v.terms.len()
		for t, term := range wanted {
			if k := v.terms.count(markOf(term)); k > 0 {
				counts[i*n+t] = float64(k)
				holding[t]++
			}
		}
	}
	scorer, matches, scores := query.Scorer(len(c.all), holding), make([]terms.Match, n), make([]float64, len(c.all))
	for i, v := range c.all {
		for t := range wanted {
			matches[t].Count = counts[i*n+t]
		}
		scores[i] = scorer.Score(matches, float64(v.terms.len()*len(c.all))/float64(max(total, 1)))
		if cosines != nil {
			scores[i] = math.Max(scores[i], cosines[i])
		}
	}
	return scores
}

package memory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/graphrun/graphrun/engine/store"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A collection holds what one search needs to score each record. It keeps no
// text, since allocating is the main cost in a new process. The few hits are
// read again.
type collection struct {
	query    *terms.Query
	filter   *termFilter
	hints    *queryHints
	model    string
	analyzer terms.Analyzer

	spaces  []store.Namespace
	threads [][]*entry     // a fact is a thread by itself
	places  map[string]int // in threads, for the last of spaces
	terms   int            // in all records

	all []*entry // after finish: each thread's turns in order
}

// An entry stands for a record in a collection.
type entry struct {
	key              string
	counts           []uint8 // of the query's terms
	created, updated int64   // in microseconds
	serial           int
	space, thread    int
	length           int // in terms
	turn             bool
	embedded         bool // by the search's model
	features         turnFeatures
}

// maxQuery is how many characters of a query count. More would be a pasted document.
const maxQuery = 1000

func (c *Client) newCollection(query Query) *collection {
	text := Clip(query.Text, maxQuery)
	analysed := terms.NewQuery(text, query.Expand)
	coll := &collection{query: analysed, filter: newTermFilter(analysed.Terms()), hints: newQueryHints(text, analysed.Terms(), c.Now.Location())}
	if c.Embedder != nil {
		coll.model = c.Embedder.Name()
	}
	return coll
}

// add takes records in the order of a scan.
func (c *collection) add(v *version) {
	if n := len(c.spaces); n == 0 || !slices.Equal(c.spaces[n-1], v.ns) {
		c.spaces, c.places = append(c.spaces, v.ns), map[string]int{}
	}
	if v.terms == "" {
		v.analyse(&c.analyzer)
	}
	e := &entry{
		key: v.key, counts: make([]uint8, len(c.query.Terms())), created: v.created.UnixMicro(), updated: v.updated.UnixMicro(),
		serial: v.serial, space: len(c.spaces) - 1, thread: len(c.threads), length: v.terms.len(),
		turn: v.isTurn(), embedded: v.model == c.model,
	}
	c.filter.count(v.terms, e.counts)
	c.terms += e.length
	if e.turn {
		e.features = c.hints.read(v)
		if place, seen := c.places[v.thread]; seen {
			e.thread, c.threads[place] = place, append(c.threads[place], e)
			return
		}
		c.places[strings.Clone(v.thread)] = e.thread
	}
	c.threads = append(c.threads, []*entry{e})
}

func (c *collection) finish() {
	for _, thread := range c.threads {
		slices.SortFunc(thread, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.created, b.created), a.serial-b.serial) })
	}
	c.all = slices.Concat(c.threads...)
}

// neighbour returns the entry that is offset places after entry i in its thread, or nil.
func (c *collection) neighbour(i, offset int) *entry {
	if j := i + offset; j >= 0 && j < len(c.all) && c.all[j].thread == c.all[i].thread {
		return c.all[j]
	}
	return nil
}

func (c *collection) relativeLength(e *entry) float64 {
	return float64(e.length) * float64(len(c.all)) / float64(max(c.terms, 1))
}

// reread returns the version that e stands for, or nil if that has gone since.
func (c *collection) reread(items store.Items, e *entry) (*version, error) {
	if e == nil {
		return nil, nil
	}
	v, _, err := current(items, c.spaces[e.space], e.key)
	if v == nil || v.serial != e.serial {
		return nil, err
	}
	return v, err
}

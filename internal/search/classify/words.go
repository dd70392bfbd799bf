package classify

import (
	"math"
	"sync/atomic"

	"github.com/graphrun/graphrun/internal/lists"
)

// A wordIndex holds each example as a unit vector of tf-idf weights.
type wordIndex struct {
	numbers *numbering
	rarity  []float32 // by a feature's number
	vectors [][]entry // by example

	// cosines holds those of the pairs of examples that were compared, negated, so that zero bits
	// mean unknown. It is nil if there are too many examples.
	cosines []atomic.Uint32
}

const maxRemembered = 1024 // examples

type entry struct {
	number int32
	weight float32
}

func newWordIndex(examples []Example) *wordIndex {
	size := 0
	for _, e := range examples {
		size += len(e.Text)
	}
	c := newCounter(size)
	x := &wordIndex{numbers: c.numbers, vectors: lists.Map(examples, func(e Example) []entry { return c.count(e.Text) })}
	x.rarity = make([]float32, len(c.tallies))
	for number, t := range c.tallies {
		x.rarity[number] = x.rarityOf(c.numbers.features[number], t.examples)
	}
	for _, v := range x.vectors {
		x.weigh(v, 0)
	}
	if n := len(examples); n <= maxRemembered {
		x.cosines = make([]atomic.Uint32, n*n)
	}
	return x
}

// rarityOf is the root of the inverse document frequency. The root keeps the few
// rare words of a short text from drowning the common ones.
func (x *wordIndex) rarityOf(f feature, examples int32) float32 {
	rarity := float32(math.Sqrt(1 + math.Log(float64(len(x.vectors)+1)/float64(examples+1))))
	if f.ofCharacters() {
		return rarity * characterWeight
	}
	return rarity
}

// damped makes a feature count for less each time that it is repeated.
func damped(count float32) float32 {
	if count == 1 {
		return 1
	}
	return 1 + float32(math.Log(float64(count)))
}

// weigh turns counts into a unit vector. squares is for the features that v leaves out.
func (x *wordIndex) weigh(v []entry, squares float64) {
	for i, e := range v {
		v[i].weight = damped(e.weight) * x.rarity[e.number]
		squares += float64(v[i].weight * v[i].weight)
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := range v {
		v[i].weight *= scale
	}
}

// vectorOf counts what no example has in the vector's length, so it lowers every similarity.
func (x *wordIndex) vectorOf(text string) []entry {
	var inOrder []feature // a map's order would change the rounding from run to run
	counts := map[feature]float32{}
	count := func(f feature) {
		if counts[f]++; counts[f] == 1 {
			inOrder = append(inOrder, f)
		}
	}
	eachWord(text, func(word string, own, pair feature) {
		if eachInWord(word, own, count); pair != 0 {
			count(pair)
		}
	})
	var v []entry
	var unknown float64
	for _, f := range inOrder {
		if number, known := x.numbers.find(f); known {
			v = append(v, entry{number, counts[f]})
		} else {
			weight := float64(damped(counts[f]) * x.rarityOf(f, 0))
			unknown += weight * weight
		}
	}
	x.weigh(v, unknown)
	return v
}

// similarities returns the cosine of text with each example.
func (x *wordIndex) similarities(text string) []float64 {
	dense := make(denseVector, len(x.rarity))
	dense.set(x.vectorOf(text))
	cosines := make([]float64, len(x.vectors))
	for i, v := range x.vectors {
		cosines[i] = dense.dot(v)
	}
	return cosines
}

// among returns the cosines of some examples with each other.
func (x *wordIndex) among(examples []int) triangle {
	dense := make(denseVector, len(x.rarity))
	cosines := newTriangle(len(examples))
	for i, example := range examples {
		dense.set(x.vectors[example])
		for j := range cosines[i] {
			cosines[i][j] = x.cosine(dense, example, examples[j])
		}
		dense.unset(x.vectors[example])
	}
	return cosines
}

// cosine returns that of two examples. dense holds the first.
func (x *wordIndex) cosine(dense denseVector, first, second int) float64 {
	if x.cosines == nil {
		return dense.dot(x.vectors[second])
	}
	slot := &x.cosines[first*len(x.vectors)+second]
	bits := slot.Load()
	if bits == 0 {
		bits = math.Float32bits(-float32(dense.dot(x.vectors[second])))
		slot.Store(bits)
	}
	return float64(-math.Float32frombits(bits))
}

// A denseVector has a weight for every feature's number.
type denseVector []float32

func (d denseVector) set(v []entry) {
	for _, e := range v {
		d[e.number] = e.weight
	}
}

func (d denseVector) unset(v []entry) {
	for _, e := range v {
		d[e.number] = 0
	}
}

func (d denseVector) dot(v []entry) float64 {
	var sum float32
	for _, e := range v {
		sum += d[e.number] * e.weight
	}
	return float64(sum)
}

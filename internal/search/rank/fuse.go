package rank

import (
	"math"
	"slices"
)

// These were fitted to the evaluations in package knowledge.
const (
	foreignGain  = 1.2  // of vectors, when no word of the query is in the collection
	familiarGain = 0.54 // when all are

	mostUnrelated = 0.85 // a higher cosine means likeness in any model
	leastRelated  = 4    // chunks that may all be about the query
	sampleSize    = 512
)

// A Scale turns one query's cosines into evidence in 0..1.
//
// Some models give unrelated texts a cosine of 0 and others 0.7, so what counts
// is how far a chunk is on the way from unrelated, the upper quartile of the
// query's cosines, to 1. That counts for less where the collection knows the
// query's words: if keywords could have found a chunk and did not, it is more
// likely on a neighbouring topic than an answer in other words.
type Scale struct{ unrelated, gain float64 }

// NewScale takes the query's cosine with every chunk, or with a fair sample,
// and its terms.Query.Familiarity.
func NewScale(cosines []float32, familiarity float64) Scale {
	s := Scale{gain: foreignGain + (familiarGain-foreignGain)*familiarity*familiarity}
	var sample []float32
	for i := 0; i < len(cosines); i += len(cosines)/sampleSize + 1 {
		sample = append(sample, cosines[i])
	}
	if n := len(sample); n > 1 {
		slices.Sort(sample)
		s.unrelated = min(float64(sample[max(n-1-max(n/4, leastRelated), 0)]), mostUnrelated)
	}
	return s
}

// Meaning returns the evidence of a cosine.
func (s Scale) Meaning(cosine float32) float64 {
	return Clamp(s.gain * (float64(cosine) - s.unrelated) / (1 - s.unrelated))
}

// score joins the two kinds of evidence by "or", on their cubes. Either alone
// keeps its value, so a threshold holds with and without vectors; agreement
// adds a little, and two weak signs do not make a strong one.
func (c Candidate) score() float64 {
	k, m := c.Keywords*c.Keywords*c.Keywords, c.Meaning*c.Meaning*c.Meaning
	return math.Cbrt(k + m - k*m)
}

package rank

import "slices"

const (
	sampleSize   = 512
	maxUnrelated = 0.85 // a higher cosine means likeness in any model
	// A few texts may all bear on the query. So the one that stands for the
	// unrelated has this meaning over their number, and not 0.
	fewTextsMeaning = 0.5
)

// A Scale turns one query's cosines into meanings in 0..1 that are alike for every model.
//
// Some models give unrelated texts a cosine of 0 and others 0.7. So a meaning is
// how far a cosine is on the way from unrelated to 1, where unrelated is the
// lower quartile of the query's own cosines.
type Scale struct{ unrelated float64 }

// NewScale takes the query's cosine with each of the texts.
func NewScale(texts int, cosine func(i int) float32) Scale {
	var sample []float32
	for i := 0; i < texts; i += texts/sampleSize + 1 {
		sample = append(sample, cosine(i))
	}
	if len(sample) == 0 {
		return Scale{}
	}
	slices.Sort(sample)
	quartile := float64(sample[(len(sample)-1)/4])
	distance := (1 - quartile) / (1 - fewTextsMeaning/float64(texts))
	return Scale{min(Clamp(1-distance), maxUnrelated)}
}

// Meaning returns the meaning of a cosine.
func (s Scale) Meaning(cosine float32) float64 {
	return Clamp((float64(cosine) - s.unrelated) / (1 - s.unrelated))
}

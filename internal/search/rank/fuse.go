package rank

import (
	"math"
	"slices"
)

// These were fitted to the evaluations in package knowledge.
const (
	unknownWordsGain = 1.2  // the weight of vectors when no word of the query is in the collection
	knownWordsGain   = 0.54 // their weight when all are

	maxUnrelated = 0.85 // a higher cosine means likeness in any model
	// MinRelated is how many of the nearest texts are never taken as unrelated.
	MinRelated = 4
	sampleSize = 512

	// RelatedChunks is the share of a knowledge base that may be related to a query.
	RelatedChunks = 0.25
	// FusePower is the usual power of Fuse. With it, two weak scores do not make a strong one.
	FusePower = 3
)

// A Scale turns one query's cosines into scores in 0..1 that mean the same for
// every model.
//
// Some models give unrelated texts a cosine of 0 and others 0.7. So the score is
// how far a cosine is on the way from unrelated to 1, where unrelated is a
// quantile of the query's own cosines.
type Scale struct{ unrelated, gain float64 }

// NewScale takes the query's cosine with every text, or with a fair sample, and
// the share of the texts that may be related to a query.
func NewScale(cosines []float32, related float64) Scale {
	s := Scale{gain: 1}
	var sample []float32
	for i := 0; i < len(cosines); i += len(cosines)/sampleSize + 1 {
		sample = append(sample, cosines[i])
	}
	if n := len(sample); n > 1 {
		slices.Sort(sample)
		above := min(max(int(float64(n)*related), MinRelated), n-1)
		s.unrelated = min(Clamp(float64(sample[n-1-above])), maxUnrelated)
	}
	return s
}

// WithFamiliarity lowers the scores by as much as the collection knows the
// query's words (terms.Query.Familiarity). If keywords could have found a chunk
// and did not, it is more likely on a nearby topic than an answer in other words.
func (s Scale) WithFamiliarity(familiarity float64) Scale {
	s.gain = unknownWordsGain + (knownWordsGain-unknownWordsGain)*familiarity*familiarity
	return s
}

// Meaning returns the score of a cosine.
func (s Scale) Meaning(cosine float32) float64 {
	return Clamp(s.gain * (float64(cosine) - s.unrelated) / (1 - s.unrelated))
}

// Fuse joins a keyword score and a meaning score by the "or" of probabilities,
// applied to their powers. Either alone keeps its value, so a threshold holds
// with and without vectors. The higher the power, the less their agreement adds.
func Fuse(keywords, meaning, power float64) float64 {
	k, m := math.Pow(keywords, power), math.Pow(meaning, power)
	return math.Pow(k+m-k*m, 1/power)
}

package rank

import (
	"cmp"
	"math"
	"slices"
)

// A strength says how well a text matches, with no upper limit. At 1 it just answers the query.

const (
	threshold    = 0.4  // the score of a strength of 1
	wellAnswered = 1.2  // a strength
	leastSure    = 0.05 // so that a match with a heading alone still has a place
	leadOver     = 4    // a text leads by words if it is well ahead of the one this many places below
)

// Score brings a strength into 0..1. A text that holds the whole of a short query gets about 0.8.
func Score(strength float64) float64 {
	if strength < 1 {
		return Round(threshold * strength)
	}
	square := strength * strength
	return Round(1 - (1-threshold)/(square*square))
}

// Strength joins a text's strength by words and its meaning. Either alone keeps
// its value, so a threshold holds with and without vectors, and two weak ones
// do not make a strong one.
//
// familiarity is the share of the query's words that the collection has. If words
// could have found a text and did not, it is more likely on a nearby topic than
// an answer in other words.
func Strength(words, meaning, familiarity float64) float64 {
	meaning *= Tuned.MeaningGain * (1 - Tuned.FamiliarLoss*familiarity*familiarity)
	return math.Cbrt(words*words*words + meaning*meaning*meaning)
}

// Order returns a key for each text, the highest for the best. Each side counts
// by how sure it is of this query. Words are sure if a few texts lead by them, as
// with a name or a code, and unsure if many match alike, as with a reworded
// question. A model is as sure as the best meaning that it gives a whole text.
func Order(words, meanings []float64, bestMeaning float64) []float64 {
	lead := leadOf(words)
	weight := Tuned.NoLeadWeight + (Tuned.LeadWeight-Tuned.NoLeadWeight)*lead*lead
	keys := make([]float64, len(words))
	for i := range keys {
		keys[i] = math.Hypot(weight*words[i], max(bestMeaning, leastSure)*meanings[i])
	}
	return keys
}

// leadOf returns the steepest fall in strength, as a share of the best. It may
// start at any text that answers the query well, since a code can be in a dozen.
func leadOf(words []float64) (lead float64) {
	sorted := append(descending(words), make([]float64, leadOver)...)
	for i, strength := range sorted {
		if strength == 0 || i > 0 && strength < wellAnswered {
			break
		}
		lead = max(lead, (strength-sorted[i+leadOver])/sorted[0])
	}
	return lead
}

// Scores gives the text with the nth highest key the score of the nth highest
// strength. So the keys decide which texts come first, and the strengths how
// many pass a threshold. Texts with equal keys score alike.
func Scores(keys, strengths []float64) []float64 {
	places := make([]int, len(keys))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(i, j int) int { return cmp.Compare(keys[j], keys[i]) })
	scores := make([]float64, len(keys))
	for n, strength := range descending(strengths) {
		if i := places[n]; n > 0 && keys[i] == keys[places[n-1]] {
			scores[i] = scores[places[n-1]]
		} else {
			scores[i] = Score(strength)
		}
	}
	return scores
}

func descending(values []float64) []float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	slices.Reverse(sorted)
	return sorted
}

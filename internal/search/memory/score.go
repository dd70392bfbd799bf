package memory

import (
	"math"
	"slices"

	"github.com/graphrun/graphrun/internal/search/rank"
	"github.com/graphrun/graphrun/internal/search/terms"
)

// A fact is scored like a passage of knowledge. A turn seldom says all that it
// is about: the topic was named a moment before, and "when" is its date. So a
// turn also gets a share of its neighbours' terms and of its thread's best match,
// and the words of its date.

// neighbourOffsets are the turns that share their terms with one: its own
// speaker's last, the one that it answers, and the answer to it.
var neighbourOffsets = [...]int{-2, -1, 1}

const (
	factLengthPower = 0.1  // lets length order equal facts, but not lift half a match over a threshold
	minLength       = 0.01 // relative: a turn of stop words, such as "No", may be an answer
)

// scores returns a score in 0..1 for each record. cosines is nil without a model.
func (c *collection) scores(cosines []float32) []float64 {
	holding := c.holding()
	scorer := c.query.Scorer(len(c.all), holding)
	strengths, factors := c.byWords(scorer), c.factors()
	keys := slices.Clone(strengths)
	if cosines != nil {
		// Turns share their words, so none leads by them, which rank.Order would take for doubt.
		scale, familiarity := rank.NewScale(len(cosines), func(i int) float32 { return cosines[i] }), c.query.Familiarity(holding)
		for i, words := range strengths {
			meaning := scale.Meaning(cosines[i])
			keys[i], strengths[i] = meaning+rank.Tuned.MemoryWeight*words, rank.Strength(words, meaning, familiarity)
		}
	}
	c.inContext(keys, factors)
	c.inContext(strengths, factors)
	if dated := c.liftDated(keys, scorer); dated || cosines != nil {
		return rank.Scores(keys, strengths)
	}
	for i, strength := range strengths { // they are in order as they stand, which saves sorting them
		strengths[i] = rank.Score(strength)
	}
	return strengths
}

// termCount returns how often e itself holds a term, in its text or its date.
func (e *entry) termCount(term int) int {
	if e.features.dated != nil && e.features.dated[term] {
		return int(e.counts[term]) + 1
	}
	return int(e.counts[term])
}

// holding returns how many records hold each term.
func (c *collection) holding() []int {
	holding := make([]int, len(c.query.Terms()))
	for _, e := range c.all {
		for t := range holding {
			holding[t] += min(e.termCount(t), 1)
		}
	}
	return holding
}

// byWords returns each record's strength by its terms.
func (c *collection) byWords(scorer *terms.Scorer) []float64 {
	strengths, matches := make([]float64, len(c.all)), make([]terms.Match, len(c.query.Terms()))
	for i, e := range c.all {
		switch {
		case !c.match(i, matches):
		case e.turn:
			strengths[i] = scorer.Strength(matches, 1) // no length penalty: a longer turn says more
		default:
			strengths[i] = scorer.Strength(matches, math.Pow(c.relativeLength(e), factLengthPower))
		}
	}
	return strengths
}

// match fills in how entry i holds each term, and reports whether it or a neighbour holds any.
func (c *collection) match(i int, matches []terms.Match) (found bool) {
	var neighbours [len(neighbourOffsets)]*entry
	for n, offset := range neighbourOffsets {
		neighbours[n] = c.neighbour(i, offset)
	}
	for t := range matches {
		lacking := 1.0
		for _, neighbour := range &neighbours {
			if neighbour != nil && neighbour.counts[t] > 0 {
				lacking *= 1 - rank.Tuned.NeighbourShare
			}
		}
		matches[t].Count = float64(c.all[i].termCount(t)) + 1 - lacking
		found = found || matches[t].Count > 0
	}
	return found
}

// inContext moves each record's value towards the best of its thread, and
// multiplies it by its factor. The thread alone finds nothing.
func (c *collection) inContext(values, factors []float64) {
	share, first := rank.Tuned.ThreadShare, 0
	for _, thread := range c.threads {
		within := values[first : first+len(thread)]
		best := slices.Max(within)
		for n, value := range within {
			if value > 0 {
				within[n] = (value + share*best) / (1 + share) * factors[first+n]
			}
		}
		first += len(thread)
	}
}

// factors returns how likely each record is to hold an answer, against 1 for a fact.
func (c *collection) factors() []float64 {
	factors, namesSpeaker := make([]float64, len(c.all)), len(c.hints.namedSpeakers()) > 0
	for i, e := range c.all {
		factor := 1.0
		if e.turn {
			factor = math.Pow(max(c.relativeLength(e), minLength), rank.Tuned.LengthPower)
		}
		if e.features.endsInQuestion {
			factor *= 1 - rank.Tuned.QuestionPenalty
		}
		if e.features.otherSpeaker && namesSpeaker {
			factor *= 1 - rank.Tuned.SpeakerPenalty
		}
		factors[i] = factor
	}
	return factors
}

// liftDated raises the key of each turn by the share of the query that names its
// date, and reports whether any has one. A date alone makes no turn a better answer.
func (c *collection) liftDated(keys []float64, scorer *terms.Scorer) (found bool) {
	all := 0.0
	for t := range c.query.Terms() {
		all += scorer.Weight(t)
	}
	for i, e := range c.all {
		named := 0.0
		for t, dated := range e.features.dated {
			if dated {
				named, found = named+scorer.Weight(t), true
			}
		}
		if named > 0 {
			keys[i] *= 1 + rank.Tuned.DateGain*named/all
		}
	}
	return found
}
